/* The express lane's sends: one eager frame, when there is room, credit and no backlog. */
#pragma once

#include "lane_engine.h"

LANE bool write_frame(struct route *route, struct envelope envelope, const uint8_t *payload, uint32_t bytes) {
    struct writer *writer = route->writer;
    if (UNLIKELY(!writer || route->credit < charge_for(bytes))) return false;
    uint64_t head = writer->head, cells = cells_for(bytes), next = head + cells;
    if (next + cells > writer->limit && next > (writer->limit = LOAD(writer->consumed) + RING_CELLS)) return false;

    /* The receiver polls the first cell, so that is written last and in one go. */
    struct frame *frame = frame_at(writer->cells, head);
    uint8_t *inside = (uint8_t *)(frame + 1);
    if (cells > 1) copy_long(inside + FIRST_CELL_PAYLOAD, payload + FIRST_CELL_PAYLOAD, bytes - FIRST_CELL_PAYLOAD);
    copy_short(inside, payload, cells > 1 ? FIRST_CELL_PAYLOAD : bytes);
    frame->length = (uint16_t)bytes;
    frame->chunk = 0;
    frame->header = (struct header){.envelope = envelope, .kind = FRAME_EAGER, .size = bytes};
    STORE(&frame->stamp, stamp_at(head));

    writer->head = next;
    route->credit -= charge_for(bytes);
    ring(writer->bell);
    /* The next message is likely to be like this one. Its cells come back from the receiver's cache meanwhile. */
    uint8_t *ahead = (uint8_t *)frame_at(writer->cells, next);
    for (uint64_t cell = 1; cell < cells && next + cell < writer->limit; cell++) prefetch_to_write(ahead + cell * CELL_BYTES);
    return true;
}

/* A null request means a blocking send. */
LANE bool send_now(const void *buffer, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm handle,
                   MPI_Request *request) {
    struct lane *lane = open_lane();
    const struct comm *comm = known_comm(lane, handle);
    if (UNLIKELY(!comm || (uint32_t)dest >= comm->peer_count || tag < 0)) return false;
    int64_t bytes = plain_bytes(lane, buffer, count, type);
    uint32_t peer = route_of(comm, dest);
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
