/* The express lane's sends: an eager message, when there is room, credit and no backlog. */
#pragma once

#include "lane_engine.h"

enum { PIECE_BYTES = 40 * CELL_BYTES + FIRST_CELL_PAYLOAD };
_Static_assert(PIECE_BYTES + PIECE_BYTES / 2 <= MAX_INLINE, "the last piece is a frame too");

LANE void write_frame(struct writer *writer, struct header header, const uint8_t *payload, uint32_t bytes) {
    /* The receiver polls the first cell, so that is written last and in one go. */
    struct frame *frame = frame_at(writer->cells, writer->head);
    uint8_t *inside = (uint8_t *)(frame + 1);
    if (bytes > FIRST_CELL_PAYLOAD) copy_long(inside + FIRST_CELL_PAYLOAD, payload + FIRST_CELL_PAYLOAD, bytes - FIRST_CELL_PAYLOAD);
    copy_short(inside, payload, bytes > FIRST_CELL_PAYLOAD ? FIRST_CELL_PAYLOAD : bytes);
    frame->length = (uint16_t)bytes;
    frame->chunk = 0;
    frame->header = header;
    STORE(&frame->stamp, stamp_at(writer->head));
    writer->head += cells_for(bytes);
}

/* A long message goes in pieces, so that the receiver copies one while the sender copies the next. */
static __attribute__((unused)) bool write_message(struct lane *lane, struct route *route, struct envelope envelope,
                                                  const uint8_t *payload, uint32_t bytes) {
    struct writer *writer = route->writer;
    if (UNLIKELY(!writer || route->credit < charge_for(bytes))) return false;
    uint64_t cells = cells_for(bytes) + bytes / PIECE_BYTES, end = writer->head + cells;
    if (end + cells > writer->limit && end > (writer->limit = LOAD(writer->consumed) + RING_CELLS)) return false;

    struct header header = {.envelope = envelope, .kind = FRAME_EAGER, .size = bytes};
    uint32_t sent = 0;
    for (; bytes - sent > PIECE_BYTES + PIECE_BYTES / 2; sent += PIECE_BYTES, header.kind = FRAME_MORE)
        write_frame(writer, header, payload + sent, PIECE_BYTES);
    write_frame(writer, header, payload + sent, bytes - sent);
    route->credit -= charge_for(bytes);
    ring(writer->bell);

    lane->warm_cells = writer->cells;
    lane->warm_from = writer->head + 1;
    lane->warm_until = writer->head + cells < writer->limit ? writer->head + cells : writer->limit;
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
    if (!write_message(lane, &lane->routes[peer], envelope, buffer, (uint32_t)bytes)) return leave(lane, false);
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
