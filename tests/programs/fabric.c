/* What is particular to libfabric: loans of every shape, other jobs, and the host's signals. It needs two ranks. */
#include <signal.h>

#include "usage.h"

enum { MOST = 3 << 20 };

/* Each message has fresh memory, which a cache of registrations would get wrong. */
static void long_messages(MPI_Comm on, int peer) {
    MPI_Datatype halves;
    for (int bytes = 6; bytes <= MOST; bytes *= 8) {
        OK(MPI_Type_vector(2, bytes / 2, bytes / 2 + 1, MPI_BYTE, &halves));
        OK(MPI_Type_commit(&halves));
        for (int split = 0; split < 2; split++) {
            unsigned char *out = malloc(bytes), *in = calloc(bytes + 2, 1);
            for (int i = 0; i < bytes; i++) out[i] = i % 251 + 1;
            OK(MPI_Sendrecv(out, bytes, MPI_BYTE, peer, 0, in, split ? 1 : bytes, split ? halves : MPI_BYTE, peer, 0, on, MPI_STATUS_IGNORE));
            CHECK(!memcmp(in, out, bytes / 2) && !memcmp(in + bytes / 2 + split, out + bytes / 2, bytes / 2) && !in[bytes + split]);
            free(out), free(in);
        }
        OK(MPI_Type_free(&halves));
    }
}

static void exchange(void) {
    static char out[200000], in[sizeof out];
    int peer = 1 - world_rank();
    OK(MPI_Sendrecv(out, sizeof out, MPI_BYTE, peer, 0, in, sizeof in, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

int main(int argc, char **argv) {
    MPI_Comm other;
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_get_parent(&other));
    if (other == MPI_COMM_NULL) {
        struct sigaction action;
        sigaction(SIGTERM, NULL, &action);
        CHECK(action.sa_handler == SIG_DFL);
        long_messages(MPI_COMM_WORLD, 1 - world_rank());
        check_flat(exchange, 200);
        OK(MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE));
    }
    long_messages(other, world_rank());
    OK(MPI_Comm_disconnect(&other));
    OK(MPI_Finalize());
}
