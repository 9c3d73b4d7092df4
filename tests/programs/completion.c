/* The wait and test forms, and generalized requests. Each rank talks to itself, so the order is known. */
#include "check.h"

#define SELF MPI_COMM_SELF

static int values[3];
static MPI_Request requests[4];

/* Posts receives for tags 0 to 2, followed by a null request. */
static void post(void) {
    for (int tag = 0; tag < 3; tag++) OK(MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, SELF, &requests[tag]));
    requests[3] = MPI_REQUEST_NULL;
}

static void deliver(int tag, int count) { OK(MPI_Send((int[]){tag + 100, 0}, count, MPI_INT, 0, tag, SELF)); }

static void any(void) {
    MPI_Status status;
    int index, flag;
    post();
    OK(MPI_Testany(4, requests, &index, &flag, &status));
    CHECK(!flag && index == MPI_UNDEFINED);
    for (int tag = 2; tag >= 0; tag--) {
        deliver(tag, 1);
        OK(MPI_Request_get_status_any(4, requests, &index, &flag, &status));
        CHECK(flag && index == tag && requests[tag] != MPI_REQUEST_NULL);
        OK(MPI_Waitany(4, requests, &index, &status));
        CHECK(index == tag && status.MPI_TAG == tag && values[tag] == tag + 100 && requests[tag] == MPI_REQUEST_NULL);
    }
    OK(MPI_Testany(4, requests, &index, &flag, &status));
    CHECK(flag && index == MPI_UNDEFINED && status.MPI_SOURCE == MPI_ANY_SOURCE && status.MPI_TAG == MPI_ANY_TAG);
}

static void some(void) {
    MPI_Status statuses[4];
    int count, indices[4];
    post();
    OK(MPI_Testsome(4, requests, &count, indices, statuses));
    CHECK_EQ(count, 0);
    deliver(2, 1), deliver(0, 1);
    OK(MPI_Request_get_status_some(4, requests, &count, indices, MPI_STATUSES_IGNORE));
    CHECK_EQ(count, 2);
    OK(MPI_Waitsome(4, requests, &count, indices, statuses));
    CHECK(count == 2 && indices[0] == 0 && indices[1] == 2 && statuses[1].MPI_TAG == 2);
    deliver(1, 2);
    CHECK_CLASS(MPI_Waitsome(4, requests, &count, indices, statuses), MPI_ERR_IN_STATUS);
    CHECK(count == 1 && indices[0] == 1);
    CHECK_CLASS(statuses[0].MPI_ERROR, MPI_ERR_TRUNCATE);
    OK(MPI_Waitsome(4, requests, &count, indices, statuses));
    CHECK_EQ(count, MPI_UNDEFINED);
}

static void all(void) {
    MPI_Status statuses[4];
    int flag;
    post();
    deliver(0, 1), deliver(1, 2);
    OK(MPI_Testall(4, requests, &flag, statuses));
    CHECK(!flag && requests[0] != MPI_REQUEST_NULL);
    deliver(2, 1);
    for (int i = 0; i < 4; i++) statuses[i].MPI_ERROR = -1;
    CHECK_CLASS(MPI_Waitall(4, requests, statuses), MPI_ERR_IN_STATUS);
    for (int i = 0; i < 4; i++) {
        CHECK_CLASS(statuses[i].MPI_ERROR, i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
        CHECK(requests[i] == MPI_REQUEST_NULL);
    }
    OK(MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE));
}

static void misused_requests(void) {
    post();
    MPI_Request stale = requests[0], twice[2] = {requests[1], requests[1]};
    CHECK_CLASS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
    for (int tag = 0; tag < 3; tag++) deliver(tag, 1);
    OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Waitall(2, (MPI_Request[]){requests[2], stale}, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Waitall(2, twice, MPI_STATUSES_IGNORE), MPI_ERR_IN_STATUS);
    CHECK_CLASS(MPI_Request_free(&requests[3]), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Cancel(&requests[3]), MPI_ERR_REQUEST);
    OK(MPI_Wait(&requests[2], MPI_STATUS_IGNORE));

    OK(MPI_Recv_init(values, 1, MPI_INT, 0, 0, SELF, &requests[0]));
    OK(MPI_Start(&requests[0]));
    CHECK_CLASS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
    OK(MPI_Request_free(&requests[0]));
    values[0] = 0;
    deliver(0, 1);
    CHECK_EQ(values[0], 100);
}

struct calls {
    int queries, frees, cancels, result;
};

static int on_query(void *state, MPI_Status *status) {
    ((struct calls *)state)->queries++;
    status->MPI_TAG = 7;
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int on_free(void *state) {
    struct calls *calls = state;
    calls->frees++;
    return calls->result;
}

static int on_cancel(void *state, int complete) {
    ((struct calls *)state)->cancels += 1 + complete;
    return MPI_SUCCESS;
}

static void generalized(void) {
    struct calls calls = {0};
    MPI_Request request, copy;
    MPI_Status status;
    int flag, count;
    OK(MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request));
    OK(MPI_Test(&request, &flag, &status));
    OK(MPI_Cancel(&request));
    CHECK(!flag && calls.queries == 0 && calls.cancels == 1);
    OK(MPI_Grequest_complete(request));
    CHECK_CLASS(MPI_Grequest_complete(request), MPI_ERR_REQUEST);
    OK(MPI_Cancel(&request));
    OK(MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE));
    CHECK(flag && calls.queries == 1 && calls.frees == 0 && calls.cancels == 3);
    OK(MPI_Wait(&request, &status));
    OK(MPI_Get_count(&status, MPI_INT, &count));
    CHECK(calls.queries == 2 && calls.frees == 1 && status.MPI_TAG == 7 && count == 3);

    calls = (struct calls){.result = MPI_ERR_IO};
    OK(MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request));
    copy = request;
    OK(MPI_Request_free(&request));
    CHECK_EQ(calls.frees, 0);
    CHECK_CLASS(MPI_Grequest_complete(copy), MPI_ERR_IO);
    CHECK(calls.queries == 0 && calls.frees == 1);
}

static const struct test_case cases[] = {CASE(any), CASE(some), CASE(all), CASE(misused_requests), CASE(generalized)};

int main(int argc, char **argv) { return RUN_CASES(argc, argv, cases); }
