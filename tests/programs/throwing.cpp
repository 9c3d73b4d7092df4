// An error handler that throws, as C++ wrappers of MPI have.
#include "check.h"

static void throw_code(MPI_Comm *, int *code, ...) { throw *code; }

int main() {
    MPI_Errhandler handler;
    int caught = 0;
    OK(MPI_Init(nullptr, nullptr));
    OK(MPI_Comm_create_errhandler(throw_code, &handler));
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler));
    for (int i = 0; i < 1000; i++) {
        try {
            MPI_Send(&i, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
        } catch (int code) {
            CHECK_CLASS(code, MPI_ERR_RANK);
            caught++;
        }
    }
    CHECK_EQ(caught, 1000);
    OK(MPI_Errhandler_free(&handler));
    OK(MPI_Finalize());
}
