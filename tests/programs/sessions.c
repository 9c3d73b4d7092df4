/* Sessions. The argument says how they stand to MPI_Init: alone, around or within. */
#include <pthread.h>

#include "check.h"
#include "usage.h"

static MPI_Session open_session(void) {
    MPI_Session session;
    OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    return session;
}

static MPI_Comm comm_of(MPI_Session session, const char *set, const char *tag) {
    MPI_Group group;
    MPI_Comm comm;
    OK(MPI_Group_from_session_pset(session, set, &group));
    OK(MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    OK(MPI_Group_free(&group));
    return comm;
}

static int count_members(MPI_Comm comm) {
    int one = 1, sum;
    OK(MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm));
    OK(MPI_Comm_free(&comm));
    return sum;
}

static void use_every_set(MPI_Session session) {
    int sets, found;
    OK(MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets));
    CHECK_EQ(sets, 3);
    for (int n = 0; n < sets; n++) {
        char name[MPI_MAX_PSET_NAME_LEN], size[16];
        int room = sizeof name;
        MPI_Info about;
        OK(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &room, name));
        CHECK_EQ(room, strlen(name) + 1);
        OK(MPI_Session_get_pset_info(session, name, &about));
        OK(MPI_Info_get(about, "mpi_size", sizeof size - 1, size, &found));
        OK(MPI_Info_free(&about));
        CHECK_EQ(count_members(comm_of(session, name, "tag")), atoi(size));
    }
}

static void whole_session(void) {
    MPI_Session session = open_session();
    use_every_set(session);
    OK(MPI_Session_finalize(&session));
    CHECK(session == MPI_SESSION_NULL);
}

static void buffers_belong_to_their_session(void) {
    MPI_Session buffered = open_session(), bare = open_session();
    MPI_Comm first = comm_of(buffered, "mpi://SELF", ""), derived, other = comm_of(bare, "mpi://SELF", "");
    MPI_Group group;
    int word = 5;
    CHECK_CLASS(MPI_Group_from_session_pset(bare, "mpi://NOBODY", &group), MPI_ERR_ARG);
    OK(MPI_Session_attach_buffer(buffered, MPI_BUFFER_AUTOMATIC, 0));
    OK(MPI_Comm_dup(first, &derived));
    OK(MPI_Bsend(&word, 1, MPI_INT, 0, 0, derived));
    CHECK_CLASS(MPI_Bsend(&word, 1, MPI_INT, 0, 0, other), MPI_ERR_BUFFER);
    OK(MPI_Recv(&word, 1, MPI_INT, 0, 0, derived, MPI_STATUS_IGNORE));
    CHECK_EQ(count_members(first) + count_members(derived) + count_members(other), 3);
    OK(MPI_Session_finalize(&buffered));
    OK(MPI_Session_finalize(&bare));
}

/* Each thread has a session of its own, and makes communicators in whatever order the threads run. */
static void *construct(void *tag) {
    MPI_Session session = open_session();
    for (int round = 0; round < 50; round++) {
        MPI_Comm all = comm_of(session, "mpi://WORLD", tag), half, inter;
        int rank, size;
        OK(MPI_Comm_rank(all, &rank));
        OK(MPI_Comm_size(all, &size));
        OK(MPI_Comm_split(all, rank % 2, 0, &half));
        OK(MPI_Intercomm_create(half, 0, all, 1 - rank % 2, 0, &inter));
        CHECK_EQ(count_members(half) + count_members(inter), size);
        CHECK_EQ(count_members(all), size);
    }
    OK(MPI_Session_finalize(&session));
    return NULL;
}

static void threads(void) {
    pthread_t started[4];
    char tags[][2] = {"a", "b", "c", "d"};
    for (int i = 0; i < 4; i++) CHECK_EQ(pthread_create(&started[i], NULL, construct, tags[i]), 0);
    for (int i = 0; i < 4; i++) CHECK_EQ(pthread_join(started[i], NULL), 0);
}

int main(int argc, char **argv) {
    CHECK_EQ(argc, 2);
    if (!strcmp(argv[1], "alone")) {
        threads();
        buffers_belong_to_their_session();
        check_flat(whole_session, 100000);
        int initialized;
        OK(MPI_Initialized(&initialized));
        CHECK(!initialized);
    } else if (!strcmp(argv[1], "around")) {
        MPI_Session session = open_session();
        OK(MPI_Init(NULL, NULL));
        OK(MPI_Barrier(MPI_COMM_WORLD));
        OK(MPI_Finalize());
        use_every_set(session);
        OK(MPI_Session_finalize(&session));
    } else {
        whole_session();
        OK(MPI_Init(NULL, NULL));
        whole_session();
        OK(MPI_Barrier(MPI_COMM_WORLD));
        OK(MPI_Finalize());
    }
    return 0;
}
