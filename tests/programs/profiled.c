/* A profiler sees the program's calls once each, and none that the library makes for itself. */
#include "check.h"

static int sizes, ranks, sends, receives, exchanges;

int MPI_Comm_size(MPI_Comm comm, int *size) { return sizes++, PMPI_Comm_size(comm, size); }

int MPI_Comm_rank(MPI_Comm comm, int *rank) { return ranks++, PMPI_Comm_rank(comm, rank); }

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    return sends++, PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status) {
    return receives++, PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[],
                  void *recvbuf, const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm) {
    exchanges++;
    return PMPI_Alltoallw(sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts, rdispls, recvtypes, comm);
}

static void two_ranks(void) {
    const int rank = world_rank(), ones[] = {1, 1}, places[] = {0, 4};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    int got[2];
    OK(MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD));
    OK(MPI_Recv(got, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Alltoallw(places, ones, places, types, got, ones, places, types, MPI_COMM_WORLD));
    CHECK(sizes == 0 && ranks == 1 && sends == 1 && receives == 1 && exchanges == 1);
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {CASE(two_ranks)};
    return RUN_CASES(argc, argv, cases);
}
