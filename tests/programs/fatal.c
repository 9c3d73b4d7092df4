/* Ends a job in the way that the argument names, while the other ranks wait. */
#include "check.h"

int main(int argc, char **argv) {
    const char *how = argv[argc - 1];
    int value;
    if (strcmp(how, "early") == 0)
        MPI_Comm_size(MPI_COMM_WORLD, &value);
    MPI_Init(NULL, NULL);
    if (world_rank() == 1 && strcmp(how, "count") == 0)
        MPI_Send(&value, -3, MPI_INT, 0, 0, MPI_COMM_WORLD);
    if (world_rank() == 1 && strncmp(how, "abort=", 6) == 0)
        MPI_Abort(MPI_COMM_WORLD, atoi(how + 6));
    MPI_Finalize();
    if (strcmp(how, "late") == 0)
        MPI_Comm_size(MPI_COMM_WORLD, &value);
    if (strcmp(how, "again") == 0)
        MPI_Init(NULL, NULL);
    puts("not ended");
    return 0;
}
