/* Prints the microseconds of a round trip of one double, and of a million, for round_trips.m to compare with. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { batches = 15, most = 1000 * 1000 };

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Each receive goes to the other buffer, as a new value of Octave does. The two may be the same. */
static double median_round_trip(double *data, double *other, int count, int rounds, int rank) {
    double times[batches];
    for (int batch = 0; batch < batches; batch++) {
        double start = MPI_Wtime();
        for (int round = 0; round < rounds; round++) {
            if (rank == 0)
                MPI_Send(data, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
            double *last = data;
            data = other, other = last;
            MPI_Recv(data, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank == 1)
                MPI_Send(data, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        }
        times[batch] = 1e6 * (MPI_Wtime() - start) / rounds;
    }
    qsort(times, batches, sizeof *times, ascending);
    return times[batches / 2];
}

int main(void) {
    static double data[most], other[most];
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < most; i++)
        data[i] = other[i] = i;
    double scalar = median_round_trip(data, data, 1, 5000, rank), matrix = median_round_trip(data, data, most, 20, rank);
    double fresh = median_round_trip(data, other, most, 20, rank);
    if (rank == 0)
        printf("%f %f %f\n", scalar, matrix, fresh);
    return MPI_Finalize();
}
