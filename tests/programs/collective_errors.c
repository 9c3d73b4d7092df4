/* Bad arguments to collectives raise the standard's class, and leave the communicator usable. */
#include <stdint.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD

enum { MOST = 16, LONG = 15000 };

static int out[LONG], in[LONG];

static void check_usable(MPI_Comm comm) {
    int one = 1;
    OK(MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_SUM, comm));
    CHECK_EQ(one, world_size());
}

static void arguments(void) {
    int size = world_size(), ones[MOST], negative[MOST], displs[MOST];
    MPI_Datatype loose, nulls[MOST];
    MPI_Request request;
    for (int i = 0; i < size; i++) ones[i] = 1, negative[i] = i == size - 1 ? -1 : 1, displs[i] = i, nulls[i] = MPI_DATATYPE_NULL;
    OK(MPI_Type_contiguous(2, MPI_INT, &loose));

    CHECK_CLASS(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Ibarrier(WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Bcast(in, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Ibcast(in, 1, MPI_INT, MPI_ROOT, WORLD, &request), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, MPI_PROC_NULL, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(in, -1, MPI_INT, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Bcast(NULL, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Bcast_init(in, 1, loose, 0, WORLD, MPI_INFO_NULL, &request), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Reduce(out, in, -1, MPI_INT, MPI_SUM, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_BAND, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Scan(out, in, 1, MPI_INT, MPI_REPLACE, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(out, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allgather(in + world_rank(), 1, MPI_INT, in, 1, MPI_INT, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Alltoall(in, 1, MPI_INT, in, 1, MPI_INT, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Alltoall_c(out, INT64_MAX, MPI_BYTE, in, INT64_MAX, MPI_BYTE, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Allgatherv(out, 1, MPI_INT, in, NULL, displs, MPI_INT, WORLD), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Allgatherv(out, 1, MPI_INT, in, negative, displs, MPI_INT, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Alltoallw(out, ones, displs, nulls, in, ones, displs, nulls, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Alltoallw(out, NULL, displs, nulls, in, ones, NULL, NULL, WORLD), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Reduce_scatter(out, in, negative, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY);
    if (world_rank() > 0) CHECK_CLASS(MPI_Reduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, 0, WORLD), MPI_ERR_BUFFER);

    OK(MPI_Type_free(&loose));
    check_usable(WORLD);
}

static void check_fails(int code, int must) { CHECK(code != MPI_SUCCESS || !must); }

/* Each rank whose result would be wrong is told so, even if it is not the one that sees the sizes differ. */
static void disagree(MPI_Comm comm, int few, int many) {
    int first = world_rank() == 0;
    check_fails(MPI_Bcast(in, first ? few : many, MPI_INT, 0, comm), !first);
    check_fails(MPI_Bcast(in, first ? many : few, MPI_INT, 0, comm), !first);
    check_fails(MPI_Reduce(out, in, world_rank() == world_size() - 1 ? few : many, MPI_INT, MPI_SUM, 0, comm), first);
    check_fails(MPI_Allreduce(out, in, first ? few : many, MPI_INT, MPI_SUM, comm), 1);
    in[world_size() * few] = -1;
    CHECK_CLASS(MPI_Gather(out, first ? few : many, MPI_INT, in, few, MPI_INT, 0, comm), first ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK_EQ(in[world_size() * few], -1);
    check_usable(comm);
}

static void sizes(void) {
    MPI_Comm comm;
    OK(MPI_Comm_dup(WORLD, &comm));
    for (int round = 0; round < 10; round++) disagree(comm, 1, 10);
    disagree(comm, 3, LONG); /* on a board by now, where ranks may even cut the data differently */
    OK(MPI_Comm_free(&comm));
}

static const struct test_case cases[] = {CASE(arguments), CASE(sizes)};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
