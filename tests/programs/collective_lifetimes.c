/* What collectives keep alive, what they give back, and what they promise about results and progress. */
#include <pthread.h>
#include <unistd.h>

#include "usage.h"

#define WORLD MPI_COMM_WORLD

enum { LONG = 40000, THREADS = 3 };

static double out[LONG], in[LONG];

static void append_digits(void *left, void *right, int *count, MPI_Datatype *type) {
    int bytes;
    OK(MPI_Type_size(*type, &bytes));
    CHECK_EQ(bytes, 2 * sizeof(long));
    for (long *a = left, *b = right, i = 0; i < *count; i++, a += 2, b += 2) b[0] += a[0] * b[1], b[1] *= a[1];
}

static void handles_freed_early(void) {
    MPI_Comm comm;
    MPI_Datatype digits;
    MPI_Op append;
    MPI_Request requests[2];
    long mine[] = {world_rank() + 1, 10}, results[2][2], want = 0;
    OK(MPI_Comm_dup(WORLD, &comm));
    OK(MPI_Type_contiguous(2, MPI_LONG, &digits));
    OK(MPI_Type_commit(&digits));
    OK(MPI_Op_create(append_digits, 0, &append));
    OK(MPI_Allreduce_init(mine, results[0], 1, digits, append, comm, MPI_INFO_NULL, &requests[0]));
    OK(MPI_Iallreduce(mine, results[1], 1, digits, append, comm, &requests[1]));
    OK(MPI_Op_free(&append));
    OK(MPI_Type_free(&digits));
    OK(MPI_Comm_free(&comm));
    OK(MPI_Start(&requests[0]));
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    OK(MPI_Request_free(&requests[0]));
    for (int rank = 0; rank < world_size(); rank++) want = 10 * want + rank + 1;
    CHECK_EQ(results[0][0], want);
    CHECK_EQ(results[1][0], want);
}

/* The calls outnumber those after which a communicator opens shared memory, and all are pending when it does. */
static void advance_in_other_calls(void) {
    enum { CALLS = 60 };
    MPI_Comm comm;
    MPI_Request requests[CALLS];
    int sums[CALLS];
    OK(MPI_Comm_dup(WORLD, &comm));
    for (int i = 0; i < CALLS; i++) {
        sums[i] = i;
        OK(MPI_Iallreduce(MPI_IN_PLACE, &sums[i], 1, MPI_INT, MPI_SUM, comm, &requests[i]));
    }
    if (world_rank() == 0) OK(MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE));
    if (world_rank() == 1) OK(MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD));
    for (int i = 0; i < CALLS; i++) CHECK_EQ(sums[i], i * world_size());
    OK(MPI_Comm_free(&comm));
}

static void barrier_waits_for_the_last(void) {
    for (int round = 0; round < 40; round++) {
        double arrived, latest;
        if (round % 8 == 0 && world_rank() == round / 8 % world_size()) usleep(3000); /* the others fall asleep */
        arrived = MPI_Wtime();
        OK(MPI_Barrier(WORLD));
        double left = MPI_Wtime();
        OK(MPI_Allreduce(&arrived, &latest, 1, MPI_DOUBLE, MPI_MAX, WORLD));
        CHECK(left >= latest);
    }
}

/* The sum of an item is the same in a long call and a short one, early and late, and at any root. */
static void same_bits(void) {
    static double first[LONG];
    MPI_Comm comm;
    OK(MPI_Comm_dup(WORLD, &comm));
    for (int i = 0; i < LONG; i++) out[i] = 1.0 / (3 + i + 7 * world_rank());
    OK(MPI_Allreduce(out, first, LONG, MPI_DOUBLE, MPI_SUM, comm));
    for (int round = 0; round < 24; round++) {
        int count = round % 2 ? LONG : 50, root = round % world_size();
        OK(MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, comm));
        CHECK(memcmp(in, first, count * sizeof *in) == 0);
        memset(in, 0, sizeof in);
        OK(MPI_Reduce(out, in, count, MPI_DOUBLE, MPI_SUM, root, comm));
        OK(MPI_Bcast(in, count, MPI_DOUBLE, root, comm));
        CHECK(memcmp(in, first, count * sizeof *in) == 0);
    }
    OK(MPI_Comm_free(&comm));
}

static void short_lived_communicator(void) {
    MPI_Comm comm;
    OK(MPI_Comm_dup(WORLD, &comm));
    for (int i = 0; i < 20; i++) OK(MPI_Barrier(comm));
    OK(MPI_Comm_free(&comm));
}

static void flat_communicators(void) { check_flat(short_lived_communicator, 400); }

static void many_busy_communicators(void) {
    enum { COMMS = 100 };
    MPI_Comm comms[COMMS];
    long mappings = mapping_count();
    for (int i = 0; i < COMMS; i++) {
        OK(MPI_Comm_dup(WORLD, &comms[i]));
        for (int call = 0, sum; call < 20; call++) {
            OK(MPI_Allreduce(&call, &sum, 1, MPI_INT, MPI_SUM, comms[i]));
            CHECK_EQ(sum, call * world_size());
        }
    }
    CHECK_AT_MOST(mapping_count() - mappings, 48);
    for (int i = 0; i < COMMS; i++) OK(MPI_Comm_free(&comms[i]));
}

static void *reduce_often(void *comm) {
    for (int round = 0; round < 200; round++) {
        int items[500] = {[499] = round};
        OK(MPI_Allreduce(MPI_IN_PLACE, items, 500, MPI_INT, MPI_SUM, *(MPI_Comm *)comm));
        CHECK_EQ(items[499], round * world_size());
    }
    return NULL;
}

static void threads(void) {
    pthread_t threads[THREADS];
    MPI_Comm comms[THREADS];
    for (int i = 0; i < THREADS; i++) {
        OK(MPI_Comm_dup(WORLD, &comms[i]));
        CHECK_EQ(pthread_create(&threads[i], NULL, reduce_often, &comms[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
        OK(MPI_Comm_free(&comms[i]));
    }
}

static const struct test_case cases[] = {
    CASE(handles_freed_early), CASE(advance_in_other_calls), CASE(barrier_waits_for_the_last),
    CASE(same_bits),           CASE(flat_communicators),     CASE(many_busy_communicators),
};

int main(int argc, char **argv) {
    if (argc == 1 || strcmp(argv[1], "threads") != 0) return RUN_CASES(argc, argv, cases);
    int level;
    OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level));
    threads();
    return MPI_Finalize();
}
