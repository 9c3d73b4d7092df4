/* What the generated procedures take gfortran's arguments with. The C of this folder is compiled once for each ABI,
 * whose header names its sentinels. */
#pragma once

#include "translate.h"

#define ALIAS(name, original) extern __typeof__(original) name __attribute__((weak, alias(#original)))

/* How gfortran passes an array of any rank. capi/sections.go has its twin. */
struct descriptor {
    void *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

void mpi_conversion_fn_null_(void);

#pragma GCC visibility push(hidden)

/* These four return one block of memory, for the caller to free. */
char *string_of(const char *text, size_t room, bool keep_leading_blanks);
char **string_list(const char *texts, size_t room, int count);
char **argument_list(const char *texts, size_t room);
char ***argument_lists(const char *texts, size_t room, int commands);

void pad(char *text, size_t room, const char *string);
void count_from_one(int outcome, int indices[], int count);
bool is_contiguous(const struct descriptor *array);
void free_section(MPI_Datatype *section);
void withdraw_copy(void **copy);

#pragma GCC visibility pop

static inline void *buffer_of(void *buffer) {
    return buffer == FORTRAN_BOTTOM             ? MPI_BOTTOM
           : buffer == FORTRAN_IN_PLACE         ? MPI_IN_PLACE
           : buffer == FORTRAN_BUFFER_AUTOMATIC ? MPI_BUFFER_AUTOMATIC
                                                : buffer;
}

static inline their_status *status_of(void *status) {
    return status == FORTRAN_STATUS_IGNORE || status == FORTRAN_STATUSES_IGNORE ? NULL : status;
}

static inline int *integers_of(void *array) {
    return array == FORTRAN_ERRCODES_IGNORE ? MPI_ERRCODES_IGNORE
           : array == FORTRAN_UNWEIGHTED    ? MPI_UNWEIGHTED
           : array == FORTRAN_WEIGHTS_EMPTY ? MPI_WEIGHTS_EMPTY
                                            : array;
}

/* In mpi_f08 the argument is optional. */
static inline void report(int outcome, int *ierror) {
    if (ierror)
        *ierror = outcome == MPI_SUCCESS ? outcome : code_out(outcome);
}

#define OWNED(type, name, value)                                     \
    void *name##_memory __attribute__((cleanup(free_scratch))) = value; \
    type name = name##_memory

#define WITH_SECTION(entry, array, object, ...)                                                       \
    const int failure = tally_runtime()->entry((MPI_Comm)object, (void *)array, __VA_ARGS__, CALL_SITE); \
    if (failure)                                                                                      \
        return report(failure, ierror)

/* If the array has gaps, replaces the count and the datatype. The operation keeps what it needs of the new type. */
#define SECTION(array, object, partitions, count, datatype)                                                                 \
    MPI_Datatype array##_section __attribute__((cleanup(free_section))) = NULL;                                             \
    if (!is_contiguous(array)) {                                                                                            \
        WITH_SECTION(tally_array_section, array, object, partitions, count, datatype_in(datatype), true, &array##_section); \
        count = 1;                                                                                                          \
        datatype = datatype_out(array##_section);                                                                           \
    }

/* If the array has gaps, replaces the buffer. */
#define SECTION_COPY(array, object, buffer)                             \
    void *array##_copy __attribute__((cleanup(withdraw_copy))) = NULL;  \
    if (!is_contiguous(array)) {                                        \
        WITH_SECTION(tally_section_copy, array, object, &array##_copy); \
        buffer = array##_copy;                                          \
    }

#define REQUIRE_CONTIGUOUS(array, object)                                                               \
    if (!is_contiguous(array)) {                                                                        \
        WITH_SECTION(tally_array_section, array, object, 1, 0, MPI_BYTE, false, &(MPI_Datatype){NULL}); \
    }
