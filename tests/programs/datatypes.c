/* Datatypes, packing and operations. Two ranks. */
#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "usage.h"

#define WORLD MPI_COMM_WORLD

static MPI_Datatype committed_vector(int count, int length, int stride, MPI_Datatype old) {
    MPI_Datatype type;
    OK(MPI_Type_vector(count, length, stride, old, &type));
    OK(MPI_Type_commit(&type));
    return type;
}

static void check_bounds(MPI_Datatype type, MPI_Aint want_lb, MPI_Aint want_extent) {
    MPI_Aint lb, extent;
    OK(MPI_Type_get_extent(type, &lb, &extent));
    CHECK_EQ(lb, want_lb);
    CHECK_EQ(extent, want_extent);
}

static MPI_User_function append_digits;

static void make_and_free(void) {
    MPI_Datatype column = committed_vector(10, 1, 3, MPI_INT), record, copy;
    OK(MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_CHAR, column}, &record));
    OK(MPI_Type_dup(record, &copy));
    OK(MPI_Type_set_name(copy, "a copy"));
    OK(MPI_Type_free(&column));
    OK(MPI_Type_free(&record));
    OK(MPI_Type_free(&copy));
    MPI_Op op;
    OK(MPI_Op_create(append_digits, 0, &op));
    OK(MPI_Op_free(&op));
}

static void flat_types(void) { check_flat(make_and_free, 100000); }

static void freed_while_in_use(void) {
    enum { N = 100000 };
    static int out[2 * N], in[3 * N];
    for (int i = 0; i < N; i++) out[2 * i] = i + 1;
    MPI_Datatype from = committed_vector(N, 1, 2, MPI_INT), to = committed_vector(N, 1, 3, MPI_INT), stale = to;
    MPI_Request requests[2];
    OK(MPI_Irecv(in, 1, to, !world_rank(), 0, WORLD, &requests[0]));
    OK(MPI_Send_init(out, 1, from, !world_rank(), 0, WORLD, &requests[1]));
    OK(MPI_Type_free(&from));
    OK(MPI_Type_free(&to));
    CHECK(to == MPI_DATATYPE_NULL);
    CHECK_CLASS(MPI_Type_commit(&stale), MPI_ERR_TYPE);
    for (int i = 1; i < 10000; i++) { /* enough different types for garbage to be collected */
        to = committed_vector(i, 1, 2, MPI_INT);
        OK(MPI_Type_free(&to));
    }
    OK(MPI_Start(&requests[1]));
    for (int i = 0; i < 2; i++) OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    OK(MPI_Request_free(&requests[1]));
    for (int i = 0; i < 3 * N; i++) CHECK_EQ(in[i], i % 3 ? 0 : i / 3 + 1);
}

static void strided_send_arrives_while_its_sender_is_away(void) {
    enum { N = 1 << 18 };
    static double data[2 * N];
    MPI_Datatype column = committed_vector(N, 1, 2, MPI_DOUBLE);
    const char *flag = "arrived";
    if (world_rank() == 0) {
        MPI_Request request;
        data[2 * N - 2] = 7;
        OK(MPI_Isend(data, 1, column, 1, 0, WORLD, &request));
        while (remove(flag) != 0) usleep(1000);
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    } else {
        OK(MPI_Recv(data, N, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE));
        CHECK(data[N - 1] == 7);
        fclose(fopen(flag, "w"));
    }
    OK(MPI_Type_free(&column));
}

/* All of the 2 GiB map the same 16 MiB, but for the last 16, so that the test needs little memory. */
static int *huge_buffer(size_t bytes) {
    const size_t part = 16 << 20;
    int descriptor = memfd_create("part", 0);
    char *all = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(all != MAP_FAILED && ftruncate(descriptor, part) == 0);
    for (size_t at = 0; at + part < bytes; at += part)
        CHECK(mmap(all + at, part, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, descriptor, 0) == all + at);
    close(descriptor);
    return (int *)all;
}

static void two_gibibytes(void) {
    const MPI_Count ints = 1 << 29;
    int *data = huge_buffer(4 * ints), narrow;
    MPI_Datatype all;
    MPI_Count wide;
    OK(MPI_Type_contiguous_c(ints, MPI_INT, &all));
    OK(MPI_Type_commit(&all));
    OK(MPI_Type_size(all, &narrow));
    CHECK_EQ(narrow, MPI_UNDEFINED);
    OK(MPI_Type_size_x(all, &wide));
    CHECK_EQ(wide, 4 * ints);
    if (world_rank() == 0) {
        data[ints - 1] = 42;
        OK(MPI_Send(data, 1, all, 1, 0, WORLD));
    } else {
        MPI_Status status;
        OK(MPI_Recv(data, ints, MPI_INT, 0, 0, WORLD, &status));
        CHECK_EQ(data[ints - 1], 42);
        OK(MPI_Get_count(&status, MPI_BYTE, &narrow));
        CHECK_EQ(narrow, MPI_UNDEFINED);
        OK(MPI_Get_elements_c(&status, all, &wide));
        CHECK_EQ(wide, ints);
    }
    munmap(data, 4 * ints);
    OK(MPI_Type_free(&all));
}

static void limits(void) {
    MPI_Datatype type = MPI_DATATYPE_NULL, next, predefined = MPI_INT;
    CHECK_CLASS(MPI_Type_contiguous_c(INT64_MAX / 4, MPI_DOUBLE, &type), MPI_ERR_VALUE_TOO_LARGE);
    CHECK_CLASS(MPI_Type_create_hvector(3, 1, INT64_MAX / 2, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE);
    CHECK_CLASS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_indexed(1, (int[]){-1}, (int[]){0}, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_subarray(1, (int[]){4}, (int[]){3}, (int[]){2}, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_free(&predefined), MPI_ERR_TYPE);
    CHECK(type == MPI_DATATYPE_NULL && predefined == MPI_INT);
    OK(MPI_Type_dup(MPI_INT, &type));
    for (int depth = 1; depth < 1024; depth++, type = next) {
        OK(MPI_Type_contiguous(1, type, &next));
        OK(MPI_Type_free(&type));
    }
    CHECK_CLASS(MPI_Type_contiguous(1, type, &next), MPI_ERR_TYPE);
    check_bounds(type, 0, sizeof(int));
    OK(MPI_Type_free(&type));
}

static void contents(void) {
    MPI_Datatype inner = committed_vector(2, 3, 4, MPI_INT), outer, got;
    OK(MPI_Type_create_subarray_c(2, (MPI_Count[]){8, 9}, (MPI_Count[]){2, 3}, (MPI_Count[]){0, 1}, MPI_ORDER_C, inner, &outer));
    OK(MPI_Type_free(&inner));
    MPI_Count ni, na, nc, nt, counts[6];
    int combiner, integers[3], n;
    CHECK_CLASS(MPI_Type_get_envelope(outer, &n, &n, &n, &combiner), MPI_ERR_TYPE);
    OK(MPI_Type_get_envelope_c(outer, &ni, &na, &nc, &nt, &combiner));
    CHECK(ni == 2 && na == 0 && nc == 6 && nt == 1 && combiner == MPI_COMBINER_SUBARRAY);
    CHECK_CLASS(MPI_Type_get_contents_c(outer, 2, 0, 5, 1, integers, NULL, counts, &got), MPI_ERR_ARG);
    OK(MPI_Type_get_contents_c(outer, 2, 0, 6, 1, integers, NULL, counts, &got));
    CHECK(integers[0] == 2 && integers[1] == MPI_ORDER_C && !memcmp(counts, (MPI_Count[]){8, 9, 2, 3, 0, 1}, sizeof counts));
    OK(MPI_Type_free(&outer));
    OK(MPI_Type_get_contents(got, 3, 0, 1, integers, NULL, &inner));
    CHECK(inner == MPI_INT && !memcmp(integers, (int[]){2, 3, 4}, sizeof integers));
    OK(MPI_Type_free(&got));
}

static void check_name(MPI_Datatype type, const char *want) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    OK(MPI_Type_get_name(type, name, &length));
    CHECK_STR(name, want);
    CHECK_EQ(length, strlen(want));
}

static void names_and_kinds(void) {
    check_name(MPI_C_FLOAT_COMPLEX, "MPI_C_COMPLEX");
    check_name(MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL");
    MPI_Datatype type = committed_vector(1, 1, 1, MPI_INT), again;
    check_name(type, "");
    OK(MPI_Type_set_name(type, " column  "));
    check_name(type, " column");
    OK(MPI_Type_free(&type));

    OK(MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type));
    OK(MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again));
    CHECK(type == again);
    CHECK_CLASS(MPI_Type_free(&again), MPI_ERR_TYPE);
    double sum = 1;
    OK(MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM));
    CHECK(sum == 3);
    OK(MPI_Type_get_value_index(MPI_SHORT, MPI_INT, &type));
    OK(MPI_Type_get_value_index(MPI_INT, MPI_DOUBLE, &again));
    CHECK(type == MPI_SHORT_INT && again == MPI_DATATYPE_NULL);
}

static void partial_messages(void) {
    MPI_Status status;
    int count;
    OK(MPI_Status_set_elements(&status, MPI_DOUBLE_INT, 3));
    OK(MPI_Get_count(&status, MPI_BYTE, &count));
    CHECK_EQ(count, 20);
    OK(MPI_Get_count(&status, MPI_DOUBLE_INT, &count));
    CHECK_EQ(count, MPI_UNDEFINED);
    OK(MPI_Get_elements(&status, MPI_DOUBLE_INT, &count));
    CHECK_EQ(count, 3);
}

static void packing(void) {
    static int number = 0x01020304;
    static long double real = -1.5L;
    MPI_Aint addresses[2], position = 0;
    MPI_Datatype both;
    OK(MPI_Get_address(&number, &addresses[0]));
    OK(MPI_Get_address(&real, &addresses[1]));
    OK(MPI_Type_create_struct(2, (int[]){1, 1}, addresses, (MPI_Datatype[]){MPI_INT, MPI_LONG_DOUBLE}, &both));
    unsigned char packed[24], want[20] = {1, 2, 3, 4, 0xbf, 0xff, 0x80};
    int at = 5;
    CHECK_CLASS(MPI_Pack(MPI_BOTTOM, 1, both, packed, 24, &at, WORLD), MPI_ERR_TYPE);
    OK(MPI_Type_commit(&both));
    CHECK_CLASS(MPI_Pack(MPI_BOTTOM, 1, both, packed, 24, &at, WORLD), MPI_ERR_TRUNCATE);
    CHECK_EQ(at--, 5);
    OK(MPI_Pack(MPI_BOTTOM, 1, both, packed, 24, &at, WORLD));
    CHECK(at == 24 && !memcmp(packed + 4, &number, 4));

    CHECK_CLASS(MPI_Pack_external("native", MPI_BOTTOM, 1, both, packed, 24, &position), MPI_ERR_UNSUPPORTED_DATAREP);
    CHECK_CLASS(MPI_Pack_external("external32", &(long){LONG_MAX}, 1, MPI_LONG, packed, 24, &position), MPI_ERR_CONVERSION);
    OK(MPI_Pack_external("external32", MPI_BOTTOM, 1, both, packed, 24, &position));
    CHECK(position == 20 && !memcmp(packed, want, 20));
    real = number = position = 0;
    OK(MPI_Unpack_external("external32", packed, 20, &position, MPI_BOTTOM, 1, both));
    CHECK(number == 0x01020304 && real == -1.5L);
    OK(MPI_Type_free(&both));
}

static void removed_functions(void) {
    MPI_Datatype type;
    MPI_Aint lb, ub, extent;
    OK(MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-3, 0, 6}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &type));
    OK(MPI_Type_lb(type, &lb));
    OK(MPI_Type_ub(type, &ub));
    OK(MPI_Type_extent(type, &extent));
    CHECK(lb == -3 && ub == 6 && extent == 9);
    MPI_Datatype two;
    OK(MPI_Type_hvector(2, 1, 20, type, &two));
    check_bounds(two, -3, 29);
    OK(MPI_Type_free(&type));
    OK(MPI_Type_free(&two));
}

static void long_doubles_round_as_the_compilers_do(void) {
    for (int i = 0; i < 10000; i++) {
        long double a = (drand48() - 0.5L) / 3, b = drand48() / 7.0L, sum = b, product = b;
        long double complex x = a + b * I, y = x;
        OK(MPI_Reduce_local(&a, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM));
        OK(MPI_Reduce_local(&a, &product, 1, MPI_LONG_DOUBLE, MPI_PROD));
        OK(MPI_Reduce_local(&x, &y, 1, MPI_C_LONG_DOUBLE_COMPLEX, MPI_PROD));
        CHECK(sum == a + b && product == a * b && y == x * x);
    }
}

static void reductions_do_not_trap(void) {
    double huge[40], product[40];
    for (int i = 0; i < 40; i++) huge[i] = DBL_MAX;
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_OVERFLOW | FE_INVALID);
    int traps = fegetexcept();
    OK(MPI_Allreduce(huge, product, 40, MPI_DOUBLE, MPI_PROD, WORLD));
    CHECK_EQ(fedisableexcept(FE_ALL_EXCEPT), traps);
    CHECK(product[0] > DBL_MAX && product[39] > DBL_MAX);
}

static void append_digits(void *in, void *inout, int *count, MPI_Datatype *type) {
    int size;
    OK(MPI_Type_size(*type, &size));
    for (int i = 0; i < *count * size / (int)sizeof(int); i++) ((int *)inout)[i] += 10 * ((int *)in)[i];
}

static void user_operation_outlives_its_handles(void) {
    MPI_Op op, predefined = MPI_SUM;
    MPI_Datatype pair = committed_vector(1, 2, 1, MPI_INT);
    int mine[2] = {1 + world_rank(), 3 + world_rank()}, all[2], commutes;
    CHECK_CLASS(MPI_Op_free(&predefined), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_local((float[]){1}, (float[]){2}, 1, MPI_FLOAT, MPI_BAND), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_local(all, all, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
    OK(MPI_Op_create(append_digits, 0, &op));
    OK(MPI_Op_commutative(op, &commutes));
    MPI_Request request;
    OK(MPI_Allreduce_init(mine, all, 1, pair, op, WORLD, MPI_INFO_NULL, &request));
    OK(MPI_Op_free(&op));
    OK(MPI_Type_free(&pair));
    OK(MPI_Start(&request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Request_free(&request));
    CHECK(!commutes && all[0] == 12 && all[1] == 34);
}

static const struct test_case cases[] = {
    CASE(flat_types),
    CASE(freed_while_in_use),
    CASE(strided_send_arrives_while_its_sender_is_away),
    CASE(two_gibibytes),
    CASE(limits),
    CASE(contents),
    CASE(names_and_kinds),
    CASE(partial_messages),
    CASE(packing),
    CASE(removed_functions),
    CASE(long_doubles_round_as_the_compilers_do),
    CASE(reductions_do_not_trap),
    CASE(user_operation_outlives_its_handles),
};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
