/* The conversions that depend on more than one argument's kind. */
#include <stdio.h>

#include "translate.h"

/* The codes that a program adds lie above each ABI's own MPI_ERR_LASTCODE. */
static const unsigned added_code_shift = THEIR_MPI_ERR_LASTCODE - MPI_ERR_LASTCODE;

int code_in(int theirs) { return theirs >= THEIR_MPI_ERR_LASTCODE ? (int)(theirs - added_code_shift) : errorcode_in(theirs); }

int code_out(int ours) { return ours >= MPI_ERR_LASTCODE ? (int)(ours + added_code_shift) : errorcode_out(ours); }

MPI_Aint attribute_value_out(int keyval, MPI_Aint ours) {
    switch (keyval) {
    case MPI_HOST:
    case MPI_IO:
        return rank_out(ours);
    case MPI_WIN_CREATE_FLAVOR:
        return flavor_out(ours);
    case MPI_WIN_MODEL:
        return model_out(ours);
    case MPI_LASTUSEDCODE:
        return code_out((int)ours);
    }
    return ours;
}

/* In C those attributes are pointers. Each small constant has a cell, which the program may keep reading. */
void attribute_out(int keyval, void *attribute) {
    static int constants[] = {-4, -3, -2, -1, 0, 1, 2, 3, 4}, last_used_code;
    int **value = attribute;
    if (keyval == MPI_LASTUSEDCODE) {
        last_used_code = code_out(**value);
        *value = &last_used_code;
    } else if (keyval == MPI_HOST || keyval == MPI_IO || keyval == MPI_WIN_CREATE_FLAVOR || keyval == MPI_WIN_MODEL) {
        *value = &constants[attribute_value_out(keyval, **value) - constants[0]];
    }
}

/* The integers that describe a subarray or a distributed array end in constants. */
void contents_out(MPI_Datatype datatype, int integers[]) {
    MPI_Count count, addresses, large_counts, datatypes;
    int combiner;
    tally_runtime()->mpi_type_get_envelope_c(datatype, &count, &addresses, &large_counts, &datatypes, &combiner, NULL);
    if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY)
        integers[count - 1] = order_out(integers[count - 1]);
    if (combiner == MPI_COMBINER_DARRAY) {
        const int dimensions = integers[2];
        int *distributions = &integers[count - 1 - 3 * dimensions], *blocks = distributions + dimensions;
        for (int i = 0; i < dimensions; i++) {
            distributions[i] = distribution_out(distributions[i]);
            blocks[i] = darg_out(blocks[i]);
        }
    }
}

void text_out(const char *ours, char *theirs, size_t room, int *length) {
    const size_t kept = strnlen(ours, room - 1);
    memcpy(theirs, ours, kept);
    theirs[kept] = '\0';
    if (length)
        *length = (int)kept;
}

/* A status has one layout in C and both forms of Fortran. */
int copy_status(const void *from, void *to) {
    if (!is_status(from) || !is_status(to))
        return MPI_ERR_ARG;
    memmove(to, from, sizeof(their_status));
    return MPI_SUCCESS;
}

static int answer_both(int *first, int *second, int a, int b) {
    if (!first || !second)
        return MPI_ERR_ARG;
    *first = a;
    *second = b;
    return MPI_SUCCESS;
}

int their_get_version(int *version, int *subversion) {
    return answer_both(version, subversion, THEIR_MPI_VERSION, THEIR_MPI_SUBVERSION);
}

/* This is how a library says that it is not of the standard ABI. */
int their_abi_get_version(int *major, int *minor) { return answer_both(major, minor, -1, -1); }

struct shape shape_of(their_comm comm) {
    struct shape shape = {0};
    tally_runtime()->tally_comm_shape(comm_in(comm), &shape.rank, &shape.peers, &shape.sources, &shape.destinations, NULL);
    return shape;
}

void *allocate_scratch(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) {
        fprintf(stderr, "tally: there is no memory for the %zu bytes that translate an array argument\n", bytes);
        native_abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
    }
    return memory;
}
