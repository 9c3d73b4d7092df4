/* Passes buffers round a ring, each freshly allocated, and prints the library that malloc comes from. */
#include <dlfcn.h>

#include "check.h"

static void ring(void) {
    const int rank = world_rank(), size = world_size(), from = (rank + size - 1) % size;
    for (int bytes = 1; bytes <= 4 << 20; bytes *= 4) {
        char *out = malloc(bytes), *in = calloc(bytes, 1);
        memset(out, 1 + rank, bytes);
        OK(MPI_Sendrecv(out, bytes, MPI_CHAR, (rank + 1) % size, 0, in, bytes, MPI_CHAR, from, 0, MPI_COMM_WORLD,
                        MPI_STATUS_IGNORE));
        memset(out, 1 + from, bytes);
        CHECK(memcmp(in, out, bytes) == 0);
        free(out);
        free(in);
    }
}

static void name_allocator(void) {
    Dl_info library;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "malloc"), &library));
    puts(library.dli_fname);
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {CASE(ring), CASE(name_allocator)};
    return RUN_CASES(argc, argv, cases);
}
