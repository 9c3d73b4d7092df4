/* Every collective function, in each of its three forms, with small data whose result is plain to see. */
#include "usage.h"

enum { MOST = 16, UNTOUCHED = -7 };
enum form { BLOCKING, NONBLOCKING, PERSISTENT };

static enum form form;
static MPI_Comm comm;
static int rank, size, out[4 * MOST], in[4 * MOST];
/* Rank i has i % 3 items, and the blocks lie in reverse, 3 items apart. */
static int counts[MOST], displs[MOST];

static void complete(MPI_Request *request) {
    if (form == PERSISTENT) OK(MPI_Start(request));
    OK(MPI_Wait(request, MPI_STATUS_IGNORE));
    if (form == PERSISTENT) OK(MPI_Request_free(request));
}

#define RUN(blocking, nonblocking, ...)                                                     \
    do {                                                                                    \
        MPI_Request request = MPI_REQUEST_NULL;                                             \
        if (form == BLOCKING) OK(MPI_##blocking(__VA_ARGS__));                              \
        if (form == NONBLOCKING) OK(MPI_##nonblocking(__VA_ARGS__, &request));              \
        if (form == PERSISTENT) OK(MPI_##blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &request)); \
        complete(&request);                                                                 \
    } while (0)

static int item(int owner, int i) { return 100 * owner + i; }

static int sum(int ranks, int i) { return 100 * ranks * (ranks - 1) / 2 + ranks * i; }

static void reset(void) {
    for (int i = 0; i < 4 * MOST; i++) out[i] = item(rank, i), in[i] = UNTOUCHED;
}

static void check_placed(int first_item) {
    for (int from = 0; from < size; from++)
        for (int i = 0; i < 3; i++) CHECK_EQ(in[displs[from] + i], i < counts[from] ? item(from, first_item + i) : UNTOUCHED);
    reset();
}

static void check_pairs(int ranks, int first_item) {
    for (int i = 0; i < 2 * ranks; i++) CHECK_EQ(in[i], item(i / 2, first_item + i % 2));
    CHECK_EQ(in[2 * ranks], UNTOUCHED);
    reset();
}

static void check_run(int count, int owner, int first_item) {
    for (int i = 0; i < count; i++) CHECK_EQ(in[i], item(owner, first_item + i));
    CHECK_EQ(in[count], UNTOUCHED);
    reset();
}

static void check_sums(int count, int ranks, int first_item) {
    for (int i = 0; i < count; i++) CHECK_EQ(in[i], sum(ranks, first_item + i));
    CHECK_EQ(in[count], UNTOUCHED);
    reset();
}

/* Arguments that only the root needs are nonsense elsewhere. */
static void rooted(int root) {
    int is_root = rank == root;
    MPI_Datatype type = is_root ? MPI_INT : MPI_DATATYPE_NULL;
    int *root_in = is_root ? in : NULL, *root_out = is_root ? out : NULL, two = is_root ? 2 : -1;
    int *root_counts = is_root ? counts : NULL, *root_displs = is_root ? displs : NULL;

    RUN(Bcast, Ibcast, is_root ? out : in, 3, MPI_INT, root, comm);
    check_run(is_root ? 0 : 3, root, 0);
    RUN(Gather, Igather, out, 2, MPI_INT, root_in, two, type, root, comm);
    check_pairs(is_root ? size : 0, 0);
    RUN(Gatherv, Igatherv, out, counts[rank], MPI_INT, root_in, root_counts, root_displs, type, root, comm);
    if (is_root) check_placed(0);
    RUN(Scatter, Iscatter, root_out, two, type, in, 2, MPI_INT, root, comm);
    check_run(2, root, 2 * rank);
    RUN(Scatterv, Iscatterv, root_out, root_counts, root_displs, type, in, counts[rank], MPI_INT, root, comm);
    check_run(counts[rank], root, displs[rank]);
    RUN(Reduce, Ireduce, out, root_in, 3, MPI_INT, MPI_SUM, root, comm);
    check_sums(is_root ? 3 : 0, size, 0);
}

static void among_all(void) {
    int mine[MOST], zeros[MOST] = {0}, bytes[MOST];
    MPI_Datatype types[MOST];
    for (int i = 0; i < size; i++) mine[i] = counts[rank], bytes[i] = displs[i] * sizeof(int), types[i] = MPI_INT;

    RUN(Barrier, Ibarrier, comm);
    RUN(Allgather, Iallgather, out, 1, MPI_2INT, in, 2, MPI_INT, comm);
    check_pairs(size, 0);
    RUN(Allgatherv, Iallgatherv, out, counts[rank], MPI_INT, in, counts, displs, MPI_INT, comm);
    check_placed(0);
    RUN(Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, comm);
    check_pairs(size, 2 * rank);
    RUN(Alltoallv, Ialltoallv, out, mine, displs, MPI_INT, in, counts, displs, MPI_INT, comm);
    check_placed(displs[rank]);
    RUN(Alltoallw, Ialltoallw, out, mine, zeros, types, in, counts, bytes, types, comm);
    check_placed(0);
}

static void reductions(void) {
    int before = 0;
    for (int i = 0; i < rank; i++) before += counts[i];

    RUN(Allreduce, Iallreduce, out, in, 3, MPI_INT, MPI_SUM, comm);
    check_sums(3, size, 0);
    RUN(Scan, Iscan, out, in, 3, MPI_INT, MPI_SUM, comm);
    check_sums(3, rank + 1, 0);
    RUN(Exscan, Iexscan, out, rank ? in : NULL, 3, MPI_INT, MPI_SUM, comm);
    check_sums(rank ? 3 : 0, rank, 0);
    RUN(Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, comm);
    check_sums(2, size, 2 * rank);
    RUN(Reduce_scatter, Ireduce_scatter, out, counts[rank] ? in : NULL, counts, MPI_INT, MPI_SUM, comm);
    check_sums(counts[rank], size, before);

    struct { double value; int index; } best[2] = {{rank % 2, rank}, {-rank, rank}};
    RUN(Allreduce, Iallreduce, MPI_IN_PLACE, best, 2, MPI_DOUBLE_INT, MPI_MAXLOC, comm);
    CHECK(best[0].value == (size > 1) && best[0].index == (size > 1) && best[1].value == 0 && best[1].index == 0);
}

static void in_place(void) {
    memcpy(in + 2 * rank, out, 2 * sizeof(int));
    RUN(Allgather, Iallgather, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, in, 2, MPI_INT, comm);
    check_pairs(size, 0);
    memcpy(in, out, 2 * size * sizeof(int));
    RUN(Alltoall, Ialltoall, MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, in, 2, MPI_INT, comm);
    check_pairs(size, 2 * rank);
    RUN(Scatter, Iscatter, out, 2, MPI_INT, rank ? in : MPI_IN_PLACE, 2, MPI_INT, 0, comm);
    check_run(rank ? 2 : 0, 0, 2 * rank);
}

/* In a ring of one or two ranks both neighbours are the same, and must still be told apart. */
static void check_ring(int from_below, int from_above) {
    CHECK_EQ(in[0], item((rank + size - 1) % size, from_below));
    CHECK_EQ(in[1], item((rank + 1) % size, from_above));
    CHECK(in[2] == UNTOUCHED && in[3] == UNTOUCHED); /* the second dimension has no neighbours */
    reset();
}

static void neighbours(void) {
    int ones[] = {1, 1, 1, 1}, places[] = {0, 1, 2, 3};
    MPI_Aint bytes[] = {0, sizeof(int), 2 * sizeof(int), 3 * sizeof(int)};
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};

    RUN(Neighbor_allgather, Ineighbor_allgather, out, 1, MPI_INT, in, 1, MPI_INT, comm);
    check_ring(0, 0);
    RUN(Neighbor_allgatherv, Ineighbor_allgatherv, out, 1, MPI_INT, in, ones, places, MPI_INT, comm);
    check_ring(0, 0);
    RUN(Neighbor_alltoall, Ineighbor_alltoall, out, 1, MPI_INT, in, 1, MPI_INT, comm);
    check_ring(1, 0);
    RUN(Neighbor_alltoallv, Ineighbor_alltoallv, out, ones, places, MPI_INT, in, ones, places, MPI_INT, comm);
    check_ring(1, 0);
    RUN(Neighbor_alltoallw, Ineighbor_alltoallw, out, ones, bytes, types, in, ones, bytes, types, comm);
    check_ring(1, 0);
}

static void wide_arrays(void) {
    MPI_Count wide_counts[MOST];
    MPI_Aint wide_displs[MOST];
    for (int i = 0; i < size; i++) wide_counts[i] = counts[i], wide_displs[i] = displs[i];
    OK(MPI_Allgatherv_c(out, counts[rank], MPI_INT, in, wide_counts, wide_displs, MPI_INT, comm));
    check_placed(0);
}

static void prepare(void) {
    rank = world_rank(), size = world_size();
    for (int i = 0; i < size; i++) counts[i] = i % 3, displs[i] = 3 * (size - 1 - i);
    reset();
}

static void every_call(void) {
    static int round;
    form = round % 3;
    rooted(round++ % size), among_all(), reductions(), in_place(), neighbours(), wide_arrays();
}

/* A communicator's first calls use messages, and later ones shared memory. */
static void intracommunicator(void) {
    prepare();
    OK(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &comm));
    check_flat(every_call, size == 2 ? 3000 : 800);
    OK(MPI_Comm_free(&comm));
}

/* Rank 0 of the world faces all the others. */
static void intercommunicator(void) {
    prepare();
    if (size == 1) return;
    MPI_Comm side;
    OK(MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &side));
    OK(MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank ? 0 : 1, 0, &comm));
    for (form = BLOCKING; form <= PERSISTENT; form++) {
        RUN(Barrier, Ibarrier, comm);
        int root = rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
        RUN(Bcast, Ibcast, rank == 0 ? in : rank == 1 ? out : NULL, 3, MPI_INT, root, comm);
        check_run(rank ? 0 : 3, 1, 0);
        RUN(Reduce, Ireduce, rank ? out : NULL, rank ? NULL : in, 1, MPI_INT, MPI_SUM, rank ? 0 : MPI_ROOT, comm);
        check_sums(rank ? 0 : 1, size, 0);
        RUN(Allreduce, Iallreduce, out, in, 1, MPI_INT, MPI_SUM, comm);
        check_sums(1, rank ? 1 : size, 0);
    }
    CHECK_CLASS(MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    OK(MPI_Comm_free(&comm));
    OK(MPI_Comm_free(&side));
}

static const struct test_case cases[] = {CASE(intracommunicator), CASE(intercommunicator)};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
