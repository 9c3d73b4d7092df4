/* The calls of tally.h by which a program checks itself, on two ranks. */
#include <tally.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
#define OTHER (1 - world_rank())

static int leaked_since(int mark) {
    int count;
    OK(Tally_Leaked_since(mark, &count, NULL, 0));
    return count;
}

static int in_use(const void *base, MPI_Aint bytes) {
    int flag;
    OK(Tally_Memory_in_use(base, bytes, &flag));
    return flag;
}

static void an_old_free_hides_no_new_leak(void) {
    void *block;
    char report[200], expected[200];
    int mark, count, value = 0, got;
    MPI_Request request;
    OK(MPI_Alloc_mem(64, MPI_INFO_NULL, &block));
    OK(Tally_Mark(&mark));
    CHECK_EQ(leaked_since(mark), 0);
    OK(MPI_Free_mem(block));
    const int line = (MPI_Alloc_mem(64, MPI_INFO_NULL, &block), __LINE__);
    OK(Tally_Leaked_since(mark, &count, report, sizeof report));
    CHECK_EQ(count, 1);
    snprintf(expected, sizeof expected, "MPI_Alloc_mem at selfcheck.c:%d: leaked 1 block of 64 bytes\n", line);
    CHECK_STR(report, expected);
    OK(Tally_Leaked_since(mark, &count, report, 4));
    CHECK_STR(report, "MPI");
    OK(MPI_Free_mem(block));

    OK(MPI_Isend(&value, 1, MPI_INT, OTHER, 0, WORLD, &request));
    OK(MPI_Recv(&got, 1, MPI_INT, OTHER, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK_EQ(leaked_since(mark), 1);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(leaked_since(mark), 0);
    OK(Tally_Mark_free(mark));
    CHECK_CLASS(Tally_Leaked_since(mark, &count, NULL, 0), MPI_ERR_ARG);
    CHECK_CLASS(Tally_Mark_free(mark), MPI_ERR_ARG);
}

static void marks_are_bounded(void) {
    int marks[1025];
    for (int i = 0; i < 1024; i++)
        OK(Tally_Mark(&marks[i]));
    CHECK_CLASS(Tally_Mark(&marks[1024]), MPI_ERR_NO_MEM);
    for (int i = 0; i < 1024; i++)
        OK(Tally_Mark_free(marks[i]));
}

static void operations_are_listed(void) {
    int out[3] = {0}, in[3], count;
    Tally_Operation listed[2];
    MPI_Request request;
    if (world_rank() == 0)
        OK(MPI_Issend(out, 3, MPI_INT, 1, 5, WORLD, &request));
    else
        OK(MPI_Irecv(in, 3, MPI_INT, MPI_ANY_SOURCE, 6, WORLD, &request));
    OK(Tally_Pending_operations(0, NULL, &count));
    CHECK_EQ(count, 1);
    OK(Tally_Pending_operations(2, listed, &count));
    CHECK(count == 1 && listed->request == request && listed->comm == WORLD && listed->bytes == sizeof in);
    CHECK_EQ(listed->kind, world_rank() ? TALLY_RECEIVE : TALLY_SEND);
    CHECK_EQ(listed->peer, world_rank() ? MPI_ANY_SOURCE : 1);
    CHECK_EQ(listed->tag, 5 + world_rank());
    CHECK(listed->buffer == (world_rank() ? in : out) && strstr(listed->place, "selfcheck.c:"));
    CHECK_CLASS(Tally_Pending_operations(1, NULL, &count), MPI_ERR_ARG);
    OK(MPI_Barrier(WORLD));
    if (world_rank() == 0)
        OK(MPI_Send(out, 3, MPI_INT, 1, 6, WORLD));
    else
        OK(MPI_Recv(out, 3, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(Tally_Pending_operations(2, listed, &count));
    CHECK_EQ(count, 0);
}

static void holes_are_not_in_use(void) {
    int *block;
    MPI_Datatype sparse;
    MPI_Request request;
    OK(MPI_Alloc_mem(8 * sizeof *block, MPI_INFO_NULL, &block));
    OK(MPI_Type_vector(2, 1, 4, MPI_INT, &sparse));
    OK(MPI_Type_commit(&sparse));
    OK(MPI_Irecv(block, 1, sparse, OTHER, 99, WORLD, &request));
    OK(MPI_Type_free(&sparse));
    CHECK(in_use(block + 3, 5) && !in_use(block + 1, 12) && !in_use(block, 0));
    CHECK_CLASS(MPI_Free_mem(block), MPI_ERR_BASE);
    OK(MPI_Cancel(&request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(!in_use(block, 32));
    OK(MPI_Free_mem(block));
    CHECK_CLASS(MPI_Free_mem(block), MPI_ERR_BASE);
}

static void collectives_and_attachments_use_memory(void) {
    int *block, size, token = 0;
    MPI_Request request;
    OK(MPI_Alloc_mem(1024, MPI_INFO_NULL, &block));
    *block = 1;
    if (world_rank() == 1)
        OK(MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Iallreduce(MPI_IN_PLACE, block, 1, MPI_INT, MPI_SUM, WORLD, &request));
    if (world_rank() == 0) {
        CHECK_CLASS(MPI_Free_mem(block), MPI_ERR_BASE);
        OK(MPI_Send(&token, 1, MPI_INT, 1, 0, WORLD));
    }
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(*block, 2);
    OK(MPI_Buffer_attach(block, 1024));
    CHECK_CLASS(MPI_Free_mem(block), MPI_ERR_BASE);
    OK(MPI_Buffer_detach(&block, &size));
    OK(MPI_Free_mem(block));
}

static const struct test_case cases[] = {
    CASE(operations_are_listed),         CASE(holes_are_not_in_use), CASE(collectives_and_attachments_use_memory),
    CASE(an_old_free_hides_no_new_leak), CASE(marks_are_bounded),
};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
