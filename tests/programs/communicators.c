/* Communicators and topologies, on an even number of ranks. */
#include "check.h"
#include "usage.h"

#define WORLD MPI_COMM_WORLD

/* Adds up the world ranks of the group that messages go to, and frees the communicator. */
static int sum_and_free(MPI_Comm comm) {
    int mine = world_rank(), sum;
    OK(MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, comm));
    OK(MPI_Comm_free(&comm));
    CHECK(comm == MPI_COMM_NULL);
    return sum;
}

static int sum_of_parity(int parity) { return (world_size() / 2 - 1 + parity) * (world_size() / 2); }

static int sum_of_all(void) { return sum_of_parity(0) + sum_of_parity(1); }

static void constructors(void) {
    MPI_Comm half, inter, made;
    MPI_Group ours, theirs;
    MPI_Request request;
    int parity = world_rank() % 2, number;
    OK(MPI_Comm_split(WORLD, parity, 0, &half));
    OK(MPI_Intercomm_create(half, 0, WORLD, 1 - parity, 5, &inter));
    OK(MPI_Comm_group(inter, &ours));
    OK(MPI_Comm_remote_group(inter, &theirs));
    OK(MPI_Intercomm_merge(inter, !parity, &made));
    OK(MPI_Comm_rank(made, &number));
    CHECK_EQ(number, world_rank() / 2 + (parity ? 0 : world_size() / 2));
    CHECK_EQ(sum_and_free(made), sum_of_all());
    OK(MPI_Comm_idup(inter, &made, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Comm_compare(inter, made, &number));
    CHECK_EQ(number, MPI_CONGRUENT);
    CHECK_EQ(sum_and_free(made), sum_of_parity(!parity));
    OK(MPI_Comm_create(WORLD, ours, &made));
    CHECK_EQ(sum_and_free(made), sum_of_parity(parity));
    OK(MPI_Comm_create_group(WORLD, ours, 3, &made));
    CHECK_EQ(sum_and_free(made), sum_of_parity(parity));
    OK(MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made));
    CHECK_EQ(sum_and_free(made), sum_of_all());
    OK(MPI_Intercomm_create_from_groups(ours, 0, theirs, 0, "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made));
    CHECK_EQ(sum_and_free(made), sum_of_parity(!parity));
    OK(MPI_Group_free(&ours));
    OK(MPI_Group_free(&theirs));
    OK(MPI_Comm_free(&inter));
    OK(MPI_Comm_free(&half));
}

static void topologies(void) {
    MPI_Comm grid, made;
    int dims[2] = {0, 2}, periods[2] = {7, 0}, coords[2], from, to, weight = 9, kind, rank = world_rank(), size = world_size();
    OK(MPI_Dims_create(size, 2, dims));
    OK(MPI_Cart_create(WORLD, 2, dims, periods, 1, &grid));
    OK(MPI_Cart_get(grid, 2, dims, periods, coords));
    CHECK(dims[0] == size / 2 && periods[0] == 1 && coords[0] == rank / 2 && coords[1] == rank % 2);
    OK(MPI_Cart_shift(grid, 1, 1, &from, &to));
    CHECK_EQ(to, rank % 2 ? MPI_PROC_NULL : rank + 1);
    OK(MPI_Cart_rank(grid, (int[]){-1, 1}, &to));
    CHECK_EQ(to, size - 1);
    OK(MPI_Cart_sub(grid, (int[]){1, 0}, &made));
    CHECK_EQ(sum_and_free(made), sum_of_parity(rank % 2));
    OK(MPI_Comm_free(&grid));

    OK(MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &made));
    CHECK_EQ(made != MPI_COMM_NULL, rank < 2);
    if (rank < 2) {
        OK(MPI_Graph_neighbors(made, rank, 1, &to));
        CHECK_EQ(to, 1 - rank);
        CHECK_EQ(sum_and_free(made), 1);
    }

    to = (rank + 1) % size;
    OK(MPI_Dist_graph_create(WORLD, 1, &rank, (int[]){1}, &to, &rank, MPI_INFO_NULL, 0, &made));
    OK(MPI_Topo_test(made, &kind));
    CHECK_EQ(kind, MPI_DIST_GRAPH);
    OK(MPI_Dist_graph_neighbors(made, 1, &from, &weight, 0, NULL, MPI_UNWEIGHTED));
    CHECK(from == (rank + size - 1) % size && weight == from);
    OK(MPI_Neighbor_allgather(&rank, 1, MPI_INT, &weight, 1, MPI_INT, made));
    CHECK_EQ(weight, from);
    OK(MPI_Comm_free(&made));
}

static void names_and_hints(void) {
    MPI_Comm hinted, copy;
    MPI_Info given, used;
    char text[MPI_MAX_OBJECT_NAME];
    int length, found;
    OK(MPI_Info_create(&given));
    OK(MPI_Info_set(given, "mpi_assert_no_any_tag", "true"));
    OK(MPI_Comm_dup_with_info(WORLD, given, &hinted));
    OK(MPI_Info_free(&given));
    OK(MPI_Comm_set_name(hinted, " halo  "));
    OK(MPI_Comm_dup(hinted, &copy));
    for (int i = 0; i < 2; i++) {
        OK(MPI_Comm_get_name(i ? copy : hinted, text, &length));
        CHECK_STR(text, i ? "" : " halo");
        OK(MPI_Comm_get_info(i ? copy : hinted, &used));
        OK(MPI_Info_get(used, "mpi_assert_no_any_tag", sizeof text - 1, text, &found));
        CHECK_STR(text, i ? "false" : "true");
        OK(MPI_Info_free(&used));
    }
    OK(MPI_Comm_free(&hinted));
    OK(MPI_Comm_free(&copy));
}

static void refusals(void) {
    MPI_Comm made = MPI_COMM_NULL, world = WORLD;
    MPI_Group all;
    int number;
    OK(MPI_Comm_group(WORLD, &all));
    CHECK_CLASS(MPI_Comm_free(&world), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_split(WORLD, -5, 0, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_create(MPI_COMM_SELF, all, &made), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Comm_create_group(WORLD, all, MPI_ANY_TAG, &made), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Comm_remote_size(WORLD, &number), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_merge(WORLD, 0, &made), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_create(WORLD, 0, MPI_COMM_NULL, 0, 0, &made), MPI_ERR_COMM);
    CHECK(made == MPI_COMM_NULL);
    made = MPI_COMM_SELF;
    CHECK_CLASS(MPI_Cart_create(WORLD, 1, (int[]){world_size() + 1}, (int[]){0}, 0, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cartdim_get(WORLD, &number), MPI_ERR_TOPOLOGY);
    CHECK(made == MPI_COMM_NULL && world == WORLD);
    OK(MPI_Group_free(&all));
    OK(MPI_Comm_dup(WORLD, &made));
    CHECK_EQ(sum_and_free(made), sum_of_all());
}

/* The next communicator takes the freed one's memory, and must not take its messages. */
static void operations_outlive_their_communicator(void) {
    MPI_Comm freed, next;
    MPI_Request requests[4];
    int rank = world_rank(), heard = -1, sums[2];
    OK(MPI_Comm_dup(WORLD, &freed));
    OK(MPI_Send_init(&rank, 1, MPI_INT, rank ^ 1, 0, freed, &requests[0]));
    OK(MPI_Allreduce_init(&rank, &sums[0], 1, MPI_INT, MPI_SUM, freed, MPI_INFO_NULL, &requests[1]));
    OK(MPI_Irecv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, 0, freed, &requests[2]));
    OK(MPI_Iallreduce(&rank, &sums[1], 1, MPI_INT, MPI_SUM, freed, &requests[3]));
    OK(MPI_Comm_free(&freed));
    constructors();
    OK(MPI_Comm_split(WORLD, 0, -rank, &next));
    OK(MPI_Startall(2, requests));
    CHECK_EQ(sum_and_free(next), sum_of_all());
    OK(MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
    CHECK(heard == (rank ^ 1) && sums[0] == sum_of_all() && sums[1] == sum_of_all());
    OK(MPI_Request_free(&requests[0]));
    OK(MPI_Request_free(&requests[1]));
}

static void many_live(void) {
    enum { COUNT = 100000 };
    static MPI_Comm copies[COUNT];
    for (int i = 0; i < COUNT; i++) OK(MPI_Comm_dup(i ? copies[i / 2] : WORLD, &copies[i]));
    for (int i = 0; i < COUNT; i++) {
        OK(MPI_Send(&i, 1, MPI_INT, world_rank() ^ 1, 0, copies[i]));
        OK(MPI_Barrier(copies[i]));
    }
    for (int i = COUNT - 1, heard; i >= 0; i--) {
        OK(MPI_Recv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copies[i], MPI_STATUS_IGNORE));
        CHECK_EQ(heard, i);
        OK(MPI_Comm_free(&copies[i]));
    }
}

static void every_kind(void) {
    constructors();
    topologies();
    names_and_hints();
}

static void flat(void) { check_flat(every_kind, 100000); }

static const struct test_case cases[] = {
    CASE(constructors), CASE(topologies), CASE(names_and_hints), CASE(refusals),
    CASE(operations_outlive_their_communicator), CASE(many_live), CASE(flat),
};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
