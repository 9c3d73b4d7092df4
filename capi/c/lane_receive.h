/* The express lane's receives and waits.
 *
 * MPI_Irecv joins a queue, which the engine's next owner posts before it matches anything. Until then, and while
 * the engine's own queues are empty, the oldest receive may take the next frame of a link, if that is a whole
 * message that fits it. Any other frame is left where it is, for Go. */
#pragma once

#include "lane_engine.h"

LANE bool describe_receive(const struct lane *lane, struct submission *receive, void *buffer, MPI_Count count,
                           MPI_Datatype type, int source, int tag, MPI_Comm handle) {
    const struct comm *comm = known_comm(lane, handle);
    if (UNLIKELY(!comm || (tag < 0 && tag != MPI_ANY_TAG))) return false;
    if (source == MPI_ANY_SOURCE) receive->route = ANY_ROUTE;
    else if (UNLIKELY((uint32_t)source >= comm->peer_count || (receive->route = route_of(comm, source)) >= lane->route_count)) return false;
    receive->envelope = (struct envelope){comm->context, source, tag};
    receive->buffer = buffer;
    receive->bytes = plain_bytes(lane, buffer, count, type);
    receive->owner = (uint32_t)comm->handle;
    return receive->bytes >= 0;
}

LANE struct frame *peek(const struct reader *reader) {
    struct frame *frame = frame_at(reader->cells, reader->tail);
    return LOAD(&frame->stamp) == stamp_at(reader->tail) ? frame : NULL;
}

/* Returns the route on which a frame waits, or NULL if none comes in time. */
LANE struct route *await_frame(struct lane *lane, uint32_t wanted, uint32_t patience) {
    if (wanted != ANY_ROUTE) {
        struct route *route = &lane->routes[wanted];
        for (; route->reader; relax())
            if (peek(route->reader)) return route;
            else if (!patience--) break;
        return NULL;
    }
    for (uint32_t polls = lane->sources ? lane->sources + patience : 0; polls > 0; polls--) {
        if (++lane->turn == lane->sources) lane->turn = 0;
        struct route *route = &lane->routes[lane->turn];
        if (route->reader && peek(route->reader)) return route;
        if (!lane->turn) relax();
    }
    return NULL;
}

LANE bool answers(const struct frame *frame, const struct submission *receive) {
    const struct envelope *sent = &frame->header.envelope, *wanted = &receive->envelope;
    return frame->header.kind == FRAME_EAGER && !frame->chunk && frame->header.size == frame->length &&
           frame->length <= MAX_INLINE && frame->length <= receive->bytes && sent->context == wanted->context &&
           (sent->source == wanted->source || wanted->source == MPI_ANY_SOURCE) &&
           (sent->tag == wanted->tag || wanted->tag == MPI_ANY_TAG);
}

LANE void consume(struct reader *reader, uint64_t cells) {
    uint64_t next = reader->tail + cells;
    for (uint64_t position = reader->tail + 1; position < next; position++) {
        struct frame *cell = frame_at(reader->cells, position);
        if (UNLIKELY(cell->stamp == stamp_at(position + RING_CELLS))) cell->stamp = 0;
    }
    reader->tail = next;
    STORE(reader->consumed, next);
}

static __attribute__((unused)) bool read_frame(struct lane *lane, const struct submission *receive, bool may_wait,
                                               struct ticket *outcome) {
    /* Waiting here for what is likely to be a large message would only put off Go's start on it. */
    may_wait &= receive->bytes <= MAX_INLINE;
    struct route *route = lane->may_receive ? await_frame(lane, receive->route, may_wait ? lane->patience : 0) : NULL;
    if (!route) return false;
    struct frame *frame = frame_at(route->reader->cells, route->reader->tail);
    uint32_t bytes = frame->length;
    if (!answers(frame, receive) || route->spent + charge_for(bytes) > route->allowance) return false;

    if (bytes <= FIRST_CELL_PAYLOAD) copy_short(receive->buffer, (uint8_t *)(frame + 1), bytes);
    else copy_long(receive->buffer, (uint8_t *)(frame + 1), bytes);
    outcome->source = frame->header.envelope.source, outcome->tag = frame->header.envelope.tag, outcome->bytes = bytes;
    route->spent += charge_for(bytes);
    consume(route->reader, cells_for(bytes));
    if (UNLIKELY(LOAD(route->reader->blocked))) ring(route->bell);
    return true;
}

LANE bool serve_oldest(struct lane *lane, bool may_wait) {
    if (!lane->submitted) return false;
    const struct submission *receive = &lane->submissions[lane->served];
    struct ticket *ticket = &lane->tickets[receive->slot];
    if (!read_frame(lane, receive, may_wait, ticket)) return false;
    ticket->state = TICKET_COLLECTABLE;
    if (++lane->served == lane->submitted) lane->served = lane->submitted = 0;
    return true;
}

LANE bool receive_now(struct lane *lane, const struct submission *receive, MPI_Status *status) {
    struct ticket outcome;
    if (!enter(lane)) return false;
    while (serve_oldest(lane, false)) continue;
    if (lane->submitted || !read_frame(lane, receive, true, &outcome)) return leave(lane, false);
    if (status) tally_set_status(status, outcome.source, outcome.tag, outcome.bytes);
    return leave(lane, true);
}

LANE bool lane_recv(void *buffer, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                    MPI_Status *status, const void *site) {
    (void)site;
    struct lane *lane = open_lane();
    struct submission receive;
    return describe_receive(lane, &receive, buffer, count, type, source, tag, comm) && receive_now(lane, &receive, status);
}

LANE bool lane_irecv(void *buffer, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                     MPI_Request *request, const void *site) {
    struct lane *lane = open_lane();
    if (UNLIKELY(!lane || !request) || !enter(lane)) return false;
    if (UNLIKELY(lane->offers || lane->submitted == MAX_SUBMISSIONS || lane->free_ticket == NO_TICKET)) return leave(lane, false);
    struct submission *receive = &lane->submissions[lane->submitted];
    if (!describe_receive(lane, receive, buffer, count, type, source, tag, comm)) return leave(lane, false);
    receive->site = (uintptr_t)site;
    receive->slot = lane->free_ticket;
    lane->submitted++;
    take_ticket(lane, TICKET_PENDING, request);
    return leave(lane, true);
}

/* Returns a request's ticket once freeing that is all that is left to do, or NULL. */
LANE struct ticket *ripe_ticket(struct lane *lane, MPI_Request request, bool may_wait) {
    uintptr_t slot = (uintptr_t)request % MAX_REQUESTS;
    if (UNLIKELY(slot >= lane->ticket_count || lane->tickets[slot].handle != (uintptr_t)request)) return NULL;
    struct ticket *ticket = &lane->tickets[slot];
    while (ticket->state == TICKET_PENDING && serve_oldest(lane, may_wait)) continue;
    return ticket->state == TICKET_COLLECTABLE ? ticket : NULL;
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

LANE bool complete(MPI_Request *request, MPI_Status *status, bool may_wait) {
    struct lane *lane = open_lane();
    if (UNLIKELY(!lane || !request) || !enter(lane)) return false;
    struct ticket *ticket = ripe_ticket(lane, *request, may_wait);
    if (ticket) collect(lane, ticket, request, status);
    return leave(lane, ticket != NULL);
}

LANE bool lane_wait(MPI_Request *request, MPI_Status *status, const void *site) {
    (void)site;
    return complete(request, status, true);
}

LANE bool lane_request_free(MPI_Request *request, const void *site) {
    (void)site;
    return complete(request, NULL, false);
}

LANE bool lane_test(MPI_Request *request, int *flag, MPI_Status *status, const void *site) {
    (void)site;
    return flag && complete(request, status, false) && (*flag = 1);
}

LANE bool lane_waitall(int count, MPI_Request *requests, MPI_Status *statuses, const void *site) {
    (void)site;
    struct lane *lane = open_lane();
    if (UNLIKELY(!lane || !requests || count < 0) || !enter(lane)) return false;
    /* Marking each ticket on the way finds a request that is listed twice. */
    int ready = 0;
    for (struct ticket *ticket; ready < count && (ticket = ripe_ticket(lane, requests[ready], true)); ready++) ticket->state = TICKET_FREE;
    for (int i = 0; i < ready; i++) {
        struct ticket *ticket = &lane->tickets[(uintptr_t)requests[i] % MAX_REQUESTS];
        if (ready == count) collect(lane, ticket, &requests[i], statuses ? &statuses[i] : NULL);
        else ticket->state = TICKET_COLLECTABLE;
    }
    return leave(lane, ready == count);
}
