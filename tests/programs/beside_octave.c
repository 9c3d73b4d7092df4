/* Rank 0 of a job whose rank 1 is tests/octave/with_c.m. */
#include "check.h"

int main(void) {
    double matrix[4];
    int32_t scaled[4];
    MPI_Comm other;
    MPI_Init(NULL, NULL);
    MPI_Recv(matrix, 4, MPI_DOUBLE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 4; i++)
        scaled[i] = (int32_t)(10 * matrix[i]);
    for (int tag = 2; tag <= 3; tag++)
        MPI_Send(scaled, 4, MPI_INT32_T, 1, tag, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Comm_free(&other);
    MPI_Comm_split(MPI_COMM_WORLD, MPI_UNDEFINED, 0, &other);
    return MPI_Finalize();
}
