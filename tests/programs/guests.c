/* Below MPI_THREAD_MULTIPLE, other threads use info objects while the main one communicates. */
#include <pthread.h>
#include <stdatomic.h>

#include "check.h"

enum { THREADS = 2 };
static atomic_int busy = THREADS;

static void use_an_info(void) {
    MPI_Info info;
    int keys;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "key", "value"));
    OK(MPI_Info_get_nkeys(info, &keys));
    CHECK_EQ(keys, 1);
    OK(MPI_Info_free(&info));
}

static void *guest(void *unused) {
    for (int round = 0; round < 500; round++) use_an_info();
    busy--;
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[THREADS];
    OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0}));
    for (int i = 0; i < THREADS; i++) CHECK_EQ(pthread_create(&threads[i], NULL, guest, NULL), 0);
    for (int round = 0, got; busy > 0; round++) {
        MPI_Request request;
        OK(MPI_Irecv(&got, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request));
        OK(MPI_Send(&round, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        CHECK_EQ(got, round);
        if (round % 100 == 0) use_an_info();
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
