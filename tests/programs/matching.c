/* Random traffic against a plain model of matching and ordering. Usage: matching SEED ROUNDS
 *
 * All ranks draw the same script, so each knows what the others send. The model: a receive gets,
 * from the sender that its status names, the first message that fits it and that no earlier receive got. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

enum { LETTERS = 200, TAGS = 3, COMMS = 2, GUARD = 16, LARGEST = 200 << 10 };

struct letter {
    int from, to, tag, comm, bytes, synchronous, taken;
    unsigned char *data;
};

struct pickup {
    int source, tag, comm;
    unsigned char *data;
    MPI_Status status;
};

static uint64_t state;
static MPI_Comm comms[COMMS];
static struct letter letters[LETTERS];

static int draw(int below) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)((state >> 33) % (uint64_t)below);
}

static int draw_size(void) {
    static const int thresholds[] = {1, 1, 1, 4, 8, 16, 32, 32, 96, 1024, 4096, 4128, 8192, 32 << 10, 64 << 10, LARGEST - 2};
    return draw(8) ? thresholds[draw(16)] + draw(3) - 1 : draw(70000);
}

static unsigned char byte_of(int letter, int at) { return (unsigned char)(letter * 31 + at + (at >> 8)); }

static unsigned char *allocate(int bytes, int shared) {
    unsigned char *block;
    if (!shared) return malloc((size_t)bytes + 1);
    OK(MPI_Alloc_mem(bytes, MPI_INFO_NULL, &block));
    return block;
}

static void release(unsigned char *block, int shared) {
    if (shared) OK(MPI_Free_mem(block));
    else free(block);
}

static void send(int index, int shared, MPI_Request *request) {
    struct letter *l = &letters[index];
    l->data = allocate(l->bytes, shared);
    for (int at = 0; at < l->bytes; at++) l->data[at] = byte_of(index, at);
    OK((l->synchronous ? MPI_Issend : MPI_Isend)(l->data, l->bytes, MPI_BYTE, l->to, l->tag, comms[l->comm], request));
}

static void verify(const struct pickup *p) {
    int source = p->status.MPI_SOURCE, bytes, index = 0;
    CHECK(p->source == MPI_ANY_SOURCE || p->source == source);
    for (;; index++) {
        CHECK(index < LETTERS);
        const struct letter *l = &letters[index];
        if (!l->taken && l->to == world_rank() && l->from == source && l->comm == p->comm && (p->tag == MPI_ANY_TAG || p->tag == l->tag)) break;
    }
    letters[index].taken = 1;
    OK(MPI_Get_count(&p->status, MPI_BYTE, &bytes));
    CHECK_EQ(p->status.MPI_TAG, letters[index].tag);
    CHECK_EQ(bytes, letters[index].bytes);
    for (int at = 0; at < bytes; at++) CHECK_EQ(p->data[at], byte_of(index, at));
    for (int at = bytes; at < bytes + GUARD; at++) CHECK_EQ(p->data[at], 0);
}

/* Within a round, one wildcard setting holds for all receives on a communicator. So every receive finds a message. */
static void receive(struct pickup *p, const struct letter *l, int wildcards, int form, MPI_Request *request) {
    MPI_Message message;
    p->source = wildcards & 1 ? MPI_ANY_SOURCE : l->from;
    p->tag = wildcards & 2 ? MPI_ANY_TAG : l->tag;
    p->comm = l->comm;
    memset(p->data, 0, LARGEST + GUARD);
    *request = MPI_REQUEST_NULL;
    if (form == 0) {
        OK(MPI_Recv(p->data, LARGEST, MPI_BYTE, p->source, p->tag, comms[p->comm], &p->status));
    } else if (form == 1) {
        OK(MPI_Mprobe(p->source, p->tag, comms[p->comm], &message, MPI_STATUS_IGNORE));
        OK(MPI_Imrecv(p->data, LARGEST, MPI_BYTE, &message, request));
    } else {
        OK(MPI_Irecv(p->data, LARGEST, MPI_BYTE, p->source, p->tag, comms[p->comm], request));
    }
}

static void play_round(struct pickup *pickups) {
    static MPI_Request sends[LETTERS], receives[LETTERS];
    int rank = world_rank(), size = world_size(), count = 1 + draw(LETTERS), shared = draw(2);
    int wildcards[COMMS] = {draw(4), draw(4)}, order[LETTERS], early = draw(count + 1);
    for (int i = 0; i < LETTERS; i++) {
        letters[i] = (struct letter){draw(size), draw(size), draw(TAGS), draw(COMMS), draw_size(), !draw(6), i >= count, NULL};
        if (i >= count) continue;
        int other = draw(i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    /* Some receives are posted before the sends, and cannot block. The rest take any form. */
    int mine = 0;
    for (int step = 0; step <= count; step++) {
        for (int i = 0; step == early && i < count; i++) {
            sends[i] = MPI_REQUEST_NULL;
            if (letters[i].from == rank) send(i, shared, &sends[i]);
        }
        int form = step < early ? 2 : draw(4);
        if (step == count || letters[order[step]].to != rank) continue;
        const struct letter *l = &letters[order[step]];
        receive(&pickups[mine], l, wildcards[l->comm], form, &receives[mine]);
        mine++;
    }
    for (int i = 0; i < mine; i++) {
        if (receives[i] != MPI_REQUEST_NULL) OK(MPI_Wait(&receives[i], &pickups[i].status));
        verify(&pickups[i]);
    }
    OK(MPI_Waitall(count, sends, MPI_STATUSES_IGNORE));
    for (int i = 0; i < count; i++) release(letters[i].data, shared);
    OK(MPI_Barrier(MPI_COMM_WORLD));
}

int main(int argc, char **argv) {
    static struct pickup pickups[LETTERS];
    OK(MPI_Init(&argc, &argv));
    CHECK_EQ(argc, 3);
    state = strtoull(argv[1], NULL, 10);
    comms[0] = MPI_COMM_WORLD;
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]));
    for (int i = 0; i < LETTERS; i++) pickups[i].data = allocate(LARGEST + GUARD, i % 2);
    for (int round = atoi(argv[2]); round > 0; round--) play_round(pickups);
    for (int i = 0; i < LETTERS; i++) release(pickups[i].data, i % 2);
    OK(MPI_Comm_free(&comms[1]));
    return MPI_Finalize();
}
