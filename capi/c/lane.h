/* The express lane: the calls that need no decision, served without the cost of entering Go.
 *
 * Each lane_NAME takes the arguments of MPI_NAME. It returns true if it has done the whole call, and false
 * if it has changed nothing: then Go does the call, and reports whatever is wrong with it.
 * The structures are those of runtime/p2p/lane_unsafe.go, where each field is explained. */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cross.h"
#include "lane_layout.h"
#include "mpi.h"

#define LANE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LOAD(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define STORE(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)
/* The helper makes this a real fence when it needs one, with membarrier. */
#define BIASED_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Owning the engine: the same steps as runtime/p2p/gate.go. */

static __attribute__((cold, noinline, unused)) void wake_all(uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

LANE struct lane *open_lane(void) {
    struct lane *lane = tally_process.lane;
    return UNLIKELY(!lane || !lane->bell) ? NULL : lane;
}

LANE bool leave(struct lane *lane, bool done) {
    struct doorbell *bell = lane->bell;
    STORE(&bell->inside, 0);
    BIASED_FENCE();
    if (UNLIKELY(LOAD(&bell->helper))) wake_all(&bell->inside);
    return done;
}

LANE bool enter(struct lane *lane) {
    STORE(&lane->bell->inside, 1);
    BIASED_FENCE();
    return UNLIKELY(LOAD(&lane->bell->helper)) ? leave(lane, false) : true;
}

/* Handles. Only the program's thread changes these tables, so reading them needs no entry. */

LANE const struct comm *known_comm(const struct lane *lane, MPI_Comm handle) {
    if (UNLIKELY(!lane || !handle)) return NULL;
    const struct comm *comm = &lane->comms[(uintptr_t)handle % CACHED_COMMS];
    return UNLIKELY(comm->handle != (uintptr_t)handle) ? NULL : comm;
}

/* Returns the size of a valid buffer of a contiguous predefined type, or -1. */
LANE int64_t plain_bytes(const struct lane *lane, const void *buffer, MPI_Count count, MPI_Datatype type) {
    uintptr_t index = (uintptr_t)type - (uintptr_t)MPI_DATATYPE_NULL;
    if (UNLIKELY(index >= sizeof lane->item_bytes || !lane->item_bytes[index] || (uint64_t)count > INT_MAX)) return -1;
    if (UNLIKELY((uintptr_t)buffer <= (uintptr_t)MPI_IN_PLACE) && (buffer || count)) return -1;
    return count * lane->item_bytes[index];
}

LANE bool lane_comm_rank(MPI_Comm handle, int *rank, const void *site) {
    (void)site;
    const struct comm *comm = known_comm(open_lane(), handle);
    if (!comm || !rank) return false;
    *rank = comm->rank;
    return true;
}

LANE bool lane_comm_size(MPI_Comm handle, int *size, const void *site) {
    (void)site;
    const struct comm *comm = known_comm(open_lane(), handle);
    if (!comm || !size) return false;
    *size = comm->size;
    return true;
}

/* Tickets. */

LANE struct ticket *take_ticket(struct lane *lane, uint32_t state, MPI_Request *request) {
    struct ticket *ticket = &lane->tickets[lane->free_ticket];
    lane->free_ticket = ticket->next;
    lane->live++;
    ticket->state = state;
    *request = (MPI_Request)(uintptr_t)ticket->handle;
    return ticket;
}

LANE struct ticket *collectable(const struct lane *lane, MPI_Request request) {
    uintptr_t slot = (uintptr_t)request % MAX_REQUESTS;
    if (UNLIKELY(slot >= lane->ticket_count)) return NULL;
    struct ticket *ticket = &lane->tickets[slot];
    return ticket->handle == (uintptr_t)request && ticket->state == TICKET_COLLECTABLE ? ticket : NULL;
}

LANE void collect(struct lane *lane, struct ticket *ticket, MPI_Request *request, MPI_Status *status) {
    if (status) tally_set_status(status, ticket->source, ticket->tag, ticket->bytes);
    ticket->handle = (ticket->handle + GENERATION_STEP) | REQUEST_KIND;
    ticket->state = TICKET_FREE;
    ticket->next = lane->free_ticket;
    lane->free_ticket = ticket->handle % MAX_REQUESTS;
    lane->live--;
    *request = MPI_REQUEST_NULL;
}

/* Sending: one eager frame, as runtime/transport/shm writes it. */

enum { FIRST_CELL_PAYLOAD = CELL_BYTES - sizeof(struct frame) };

LANE void copy_short(uint8_t *to, const uint8_t *from, size_t bytes) {
    if (bytes >= 16) memcpy(to, from, 16), memcpy(to + bytes - 16, from + bytes - 16, 16);
    else if (bytes >= 8) memcpy(to, from, 8), memcpy(to + bytes - 8, from + bytes - 8, 8);
    else if (bytes >= 4) memcpy(to, from, 4), memcpy(to + bytes - 4, from + bytes - 4, 4);
    else if (bytes > 0) to[0] = from[0], to[bytes / 2] = from[bytes / 2], to[bytes - 1] = from[bytes - 1];
}
_Static_assert(FIRST_CELL_PAYLOAD <= 32, "copy_short fills the first cell");

LANE void ring(struct doorbell *bell) {
    uint32_t armed = LOAD(&bell->sleep);
    if (UNLIKELY(armed & 1) && __sync_bool_compare_and_swap(&bell->sleep, armed, armed + 1)) wake_all(&bell->sleep);
}

LANE bool write_frame(struct route *route, struct envelope envelope, const uint8_t *payload, uint32_t bytes) {
    struct writer *writer = route->writer;
    int64_t charge = CHARGE_PER_MESSAGE + bytes + bytes / 8;
    if (UNLIKELY(!writer || route->credit < charge)) return false;
    uint64_t head = writer->head, next = head + (sizeof(struct frame) + bytes + CELL_BYTES - 1) / CELL_BYTES;
    if (UNLIKELY(next > writer->limit) && next > (writer->limit = LOAD(writer->consumed) + RING_CELLS)) return false;

    /* The receiver polls the first cell, so that is written last and in one go. */
    struct frame *frame = (struct frame *)(writer->cells + head % RING_CELLS * CELL_BYTES);
    uint8_t *inside = (uint8_t *)(frame + 1);
    if (bytes > FIRST_CELL_PAYLOAD) memcpy(inside + FIRST_CELL_PAYLOAD, payload + FIRST_CELL_PAYLOAD, bytes - FIRST_CELL_PAYLOAD);
    copy_short(inside, payload, bytes < FIRST_CELL_PAYLOAD ? bytes : FIRST_CELL_PAYLOAD);
    frame->length = (uint16_t)bytes;
    frame->chunk = 0;
    frame->header = (struct header){.envelope = envelope, .kind = FRAME_EAGER, .size = bytes};
    STORE(&frame->stamp, (uint32_t)head << 1 | 1);

    writer->head = next;
    route->credit -= charge;
    ring(writer->bell);
    return true;
}

/* A null request means a blocking send. */
LANE bool send_now(const void *buffer, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm handle,
                   MPI_Request *request) {
    struct lane *lane = open_lane();
    const struct comm *comm = known_comm(lane, handle);
    if (UNLIKELY(!comm || (uint32_t)dest >= comm->peer_count || tag < 0)) return false;
    int64_t bytes = plain_bytes(lane, buffer, count, type);
    uint32_t peer = comm->table ? comm->table[dest] : comm->first + dest * comm->stride;
    if ((uint64_t)bytes > lane->max_send || UNLIKELY(peer >= lane->route_count) || !enter(lane)) return false;

    struct envelope envelope = {comm->context, comm->rank, tag};
    if (request && UNLIKELY(lane->free_ticket == NO_TICKET)) return leave(lane, false);
    if (!write_frame(&lane->routes[peer], envelope, buffer, (uint32_t)bytes)) return leave(lane, false);
    if (request) {
        struct ticket *ticket = take_ticket(lane, TICKET_COLLECTABLE, request);
        ticket->source = MPI_ANY_SOURCE, ticket->tag = MPI_ANY_TAG, ticket->bytes = 0;
    }
    return leave(lane, true);
}

LANE bool lane_send(const void *buffer, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                    const void *site) {
    (void)site;
    return send_now(buffer, count, type, dest, tag, comm, NULL);
}

LANE bool lane_isend(const void *buffer, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                     MPI_Request *request, const void *site) {
    (void)site;
    return request && send_now(buffer, count, type, dest, tag, comm, request);
}

/* Receiving: the engine's next owner posts what is queued here, before it matches anything. */

LANE bool lane_irecv(void *buffer, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm handle,
                     MPI_Request *request, const void *site) {
    struct lane *lane = open_lane();
    const struct comm *comm = known_comm(lane, handle);
    if (UNLIKELY(!comm || !request)) return false;
    if (UNLIKELY(((uint32_t)source >= comm->peer_count && source != MPI_ANY_SOURCE) || (tag < 0 && tag != MPI_ANY_TAG))) return false;
    int64_t bytes = plain_bytes(lane, buffer, count, type);
    if (UNLIKELY(bytes < 0) || !enter(lane)) return false;

    if (UNLIKELY(lane->offers || lane->submitted == MAX_SUBMISSIONS || lane->free_ticket == NO_TICKET)) return leave(lane, false);
    lane->submissions[lane->submitted++] = (struct submission){
        .envelope = {comm->context, source, tag},
        .buffer = buffer,
        .bytes = bytes,
        .site = (uintptr_t)site,
        .slot = lane->free_ticket,
        .owner = (uint32_t)comm->handle,
    };
    take_ticket(lane, TICKET_PENDING, request);
    return leave(lane, true);
}

/* Completing requests that are done already. */

LANE bool lane_wait(MPI_Request *request, MPI_Status *status, const void *site) {
    (void)site;
    struct lane *lane = open_lane();
    if (UNLIKELY(!lane || !request) || !enter(lane)) return false;
    struct ticket *ticket = collectable(lane, *request);
    if (ticket) collect(lane, ticket, request, status);
    return leave(lane, ticket != NULL);
}

LANE bool lane_request_free(MPI_Request *request, const void *site) { return lane_wait(request, NULL, site); }

LANE bool lane_test(MPI_Request *request, int *flag, MPI_Status *status, const void *site) {
    if (!flag || !lane_wait(request, status, site)) return false;
    *flag = 1;
    return true;
}

LANE bool lane_waitall(int count, MPI_Request *requests, MPI_Status *statuses, const void *site) {
    (void)site;
    struct lane *lane = open_lane();
    if (UNLIKELY(!lane || !requests || count < 0) || !enter(lane)) return false;
    /* Marking each ticket on the way finds a request that is listed twice. */
    int ready = 0;
    for (struct ticket *ticket; ready < count && (ticket = collectable(lane, requests[ready])); ready++) ticket->state = TICKET_FREE;
    for (int i = 0; i < ready; i++) {
        struct ticket *ticket = &lane->tickets[(uintptr_t)requests[i] % MAX_REQUESTS];
        if (ready == count) collect(lane, ticket, &requests[i], statuses ? &statuses[i] : NULL);
        else ticket->state = TICKET_COLLECTABLE;
    }
    return leave(lane, ready == count);
}
