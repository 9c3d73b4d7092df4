/* The express lane's collectives: one turn on a board (runtime/coll/board.go), for data that fits in one post.
 *
 * The lane waits only briefly. When it gives up, it has changed nothing but its own post, which Go finds and goes on from.
 * The helper thread never touches a board, so the lane need not own the engine. */
#pragma once

#include "lane_engine.h"

enum { POSTS = sizeof((struct column *)0)->posts / sizeof(struct post), MOST_RANKS = sizeof((struct masthead *)0)->cursors / sizeof(struct lone) };

#ifdef __x86_64__
LANE bool has_standard_floating_mode(void) { return (__builtin_ia32_stmxcsr() & ~0x3fu) == 0x1f80; }
#else
LANE bool has_standard_floating_mode(void) { return __builtin_aarch64_get_fpcr() == 0; }
#endif

struct turn {
    struct lane *lane;
    struct seat *seat;
    int rank, ranks;
    int64_t bytes;               /* of each block */
    uint8_t *posted[MOST_RANKS]; /* each rank's data, once it has been written or awaited */
};

LANE bool begin_turn(struct turn *turn, MPI_Comm handle, int root) {
    const struct comm *comm = known_comm(turn->lane = open_lane(), handle);
    struct seat *seat = turn->seat = comm ? (struct seat *)comm->seat : NULL;
    if (!seat || UNLIKELY(turn->lane->tasks || seat->issued + 1 != seat->turn || (seat->turn + 1) % EPOCH == 0)) return false;
    turn->rank = seat->place, turn->ranks = seat->ranks;
    return (unsigned)root < (unsigned)turn->ranks;
}

LANE struct post *post_of(const struct seat *seat, int rank) {
    return &seat->first_column[rank].posts[seat->turn * TURN_STRIDE % POSTS];
}

/* Posts a block, or else the block for each other rank. */
LANE bool post(struct turn *turn, const uint8_t *data, bool personal) {
    struct seat *seat = turn->seat;
    struct post *post = post_of(seat, turn->rank);
    size_t block = turn->bytes, bytes = personal ? block * (turn->ranks - 1) : block, below = personal ? block * turn->rank : bytes;
    if (bytes > sizeof post->brief || (int64_t)(post->stamp - seat->floor) >= 0) return false;
    uint8_t *room = turn->posted[turn->rank] = bytes > sizeof post->tiny ? post->brief : post->tiny;
    if (below) memcpy(room, data, below);
    if (bytes > below) memcpy(room + below, data + below + block, bytes - below);
    post->total = turn->bytes;
    post->at = room - (uint8_t *)&seat->first_column[turn->rank];
    STORE(&post->stamp, seat->turn << PIECE_BITS);
    return true;
}

/* Waits for the posts of a range of other ranks. Go reports one whose size is not as expected. */
LANE bool await(struct turn *turn, int first, int end) {
    struct seat *seat = turn->seat;
    for (int rank = first, polls = seat->polls; rank < end; rank++) {
        if (rank == turn->rank) continue;
        const struct post *post = post_of(seat, rank);
        for (; LOAD(&post->stamp) != seat->turn << PIECE_BITS; relax())
            if (polls-- == 0) return false;
        if (UNLIKELY(post->total != turn->bytes)) return false;
        turn->posted[rank] = (uint8_t *)&seat->first_column[rank] + post->at;
    }
    if (end - first == turn->ranks) seat->floor = seat->turn << PIECE_BITS; /* all are done with earlier turns */
    return true;
}

LANE bool end_turn(struct turn *turn) {
    struct seat *seat = turn->seat;
    seat->issued = seat->turn++;
    seat->served++;
    STORE(&seat->head->cursors[turn->rank].value, seat->turn << PIECE_BITS);
    for (int other = 0; other < turn->ranks - 1; other++) ring(seat->bells[other]);
    return true;
}

/* Moving data. */

/* Says whether a buffer is valid, and has blocks of the size that measure found. */
LANE bool fits(struct turn *turn, const void *buffer, MPI_Count count, MPI_Datatype type) {
    return plain_bytes(turn->lane, buffer, count, type) == turn->bytes;
}

LANE bool measure(struct turn *turn, const void *buffer, MPI_Count count, MPI_Datatype type) {
    turn->bytes = plain_bytes(turn->lane, buffer, count, type);
    return (uint64_t)turn->bytes <= sizeof((struct post *)0)->brief;
}

LANE void copy_block(const struct turn *turn, void *to, int to_block, const void *from, int from_block) {
    if (turn->bytes) memcpy((uint8_t *)to + to_block * turn->bytes, (const uint8_t *)from + from_block * turn->bytes, turn->bytes);
}

LANE bool is_block(const struct turn *turn, const void *block, const void *all) {
    return turn->bytes && (uintptr_t)block == (uintptr_t)all + turn->rank * turn->bytes;
}

LANE bool collect_blocks(struct turn *turn, const void *own, void *all) {
    if (!await(turn, 0, turn->ranks)) return false;
    for (int rank = 0; rank < turn->ranks; rank++) copy_block(turn, all, rank, rank == turn->rank ? own : turn->posted[rank], 0);
    return end_turn(turn);
}

LANE bool lane_barrier(MPI_Comm comm, const void *site) {
    struct turn turn;
    (void)site, turn.bytes = 0;
    return begin_turn(&turn, comm, 0) && post(&turn, NULL, false) && await(&turn, 0, turn.ranks) && end_turn(&turn);
}

LANE bool lane_bcast(void *data, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm, const void *site) {
    struct turn turn;
    (void)site;
    if (!begin_turn(&turn, comm, root) || !measure(&turn, data, count, type)) return false;
    if (turn.rank == root) return post(&turn, data, false) && end_turn(&turn);
    if (!await(&turn, root, root + 1)) return false;
    copy_block(&turn, data, 0, turn.posted[root], 0);
    return end_turn(&turn);
}

#define BLOCK_ARGUMENTS const void *send, MPI_Count send_count, MPI_Datatype send_type, void *recv, MPI_Count recv_count, MPI_Datatype recv_type

LANE bool lane_gather(BLOCK_ARGUMENTS, int root, MPI_Comm comm, const void *site) {
    struct turn turn;
    (void)site;
    if (!begin_turn(&turn, comm, root) || !measure(&turn, send, send_count, send_type)) return false;
    if (turn.rank != root) return post(&turn, send, false) && end_turn(&turn);
    return fits(&turn, recv, recv_count, recv_type) && !is_block(&turn, send, recv) && collect_blocks(&turn, send, recv);
}

LANE bool lane_allgather(BLOCK_ARGUMENTS, MPI_Comm comm, const void *site) {
    struct turn turn;
    (void)site;
    return begin_turn(&turn, comm, 0) && measure(&turn, send, send_count, send_type) && fits(&turn, recv, recv_count, recv_type) &&
           !is_block(&turn, send, recv) && post(&turn, send, false) && collect_blocks(&turn, send, recv);
}

LANE bool lane_scatter(BLOCK_ARGUMENTS, int root, MPI_Comm comm, const void *site) {
    struct turn turn;
    (void)site;
    if (!begin_turn(&turn, comm, root) || !measure(&turn, recv, recv_count, recv_type)) return false;
    if (turn.rank == root) {
        if (!fits(&turn, send, send_count, send_type) || is_block(&turn, recv, send) || !post(&turn, send, true)) return false;
        copy_block(&turn, recv, 0, send, root);
    } else {
        if (!await(&turn, root, root + 1)) return false;
        copy_block(&turn, recv, 0, turn.posted[root], turn.rank - (turn.rank > root));
    }
    return end_turn(&turn);
}

LANE bool lane_alltoall(BLOCK_ARGUMENTS, MPI_Comm comm, const void *site) {
    struct turn turn;
    (void)site;
    if (!begin_turn(&turn, comm, 0) || !measure(&turn, send, send_count, send_type) || !fits(&turn, recv, recv_count, recv_type) ||
        send == recv || !post(&turn, send, true) || !await(&turn, 0, turn.ranks))
        return false;
    for (int rank = 0; rank < turn.ranks; rank++)
        copy_block(&turn, recv, rank, rank == turn.rank ? send : turn.posted[rank], turn.rank - (turn.rank > rank));
    return end_turn(&turn);
}

/* Reducing: sums, minima and maxima of the commonest numbers, with the same bits as runtime/op gives.
 * A result that is not a number is left to Go, as its payload depends on the instructions that made it. */

#define DEFINE_COMBINE(name, type, sum_type)                                                                 \
    LANE bool name(MPI_Op op, uint8_t *into, const uint8_t *left, const uint8_t *right, size_t bytes) {      \
        for (size_t at = 0; at < bytes; at += sizeof(type)) {                                                \
            type a, b;                                                                                       \
            memcpy(&a, left + at, sizeof a), memcpy(&b, right + at, sizeof b);                               \
            b = op == MPI_SUM ? (type)((sum_type)a + (sum_type)b) : (op == MPI_MIN ? a < b : a > b) ? a : b; \
            if (UNLIKELY(__builtin_isnan((double)b))) return false;                                          \
            memcpy(into + at, &b, sizeof b);                                                                 \
        }                                                                                                    \
        return true;                                                                                         \
    }
DEFINE_COMBINE(combine_int32, int32_t, uint32_t)
DEFINE_COMBINE(combine_int64, int64_t, uint64_t)
DEFINE_COMBINE(combine_float32, float, float)
DEFINE_COMBINE(combine_float64, double, double)

static inline bool fold(struct turn *turn, const void *own, void *result, MPI_Datatype type, MPI_Op op) {
    uint8_t partial[__builtin_ctz(MOST_RANKS)][MAX_LANE_REDUCTION], format = turn->lane->item_formats[(uint8_t)(uintptr_t)type];
    if (!await(turn, 0, turn->ranks) || (format >= FORMAT_FLOAT32 && !has_standard_floating_mode())) return false;
    turn->posted[turn->rank] = (uint8_t *)own;
    for (int i = 0, ranks = turn->ranks; i < ranks - 1; i++) {
        struct short_merge m = turn->seat->merges[i];
        uint8_t *into = partial[m.into - ranks];
        const uint8_t *left = m.left < ranks ? turn->posted[m.left] : partial[m.left - ranks];
        const uint8_t *right = m.right < ranks ? turn->posted[m.right] : partial[m.right - ranks];
        if (!(format == FORMAT_FLOAT64   ? combine_float64(op, into, left, right, turn->bytes)
              : format == FORMAT_INT32   ? combine_int32(op, into, left, right, turn->bytes)
              : format == FORMAT_INT64   ? combine_int64(op, into, left, right, turn->bytes)
              : format == FORMAT_FLOAT32 && combine_float32(op, into, left, right, turn->bytes)))
            return false;
    }
    copy_block(turn, result, 0, partial[0], 0);
    return end_turn(turn);
}

/* An empty reduction takes no turn. */
LANE bool begin_reduction(struct turn *turn, const void *own, MPI_Count count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
    return begin_turn(turn, comm, root) && measure(turn, own, count, type) && turn->bytes > 0 && turn->bytes <= MAX_LANE_REDUCTION &&
           turn->lane->item_formats[(uint8_t)(uintptr_t)type] && (op == MPI_SUM || op == MPI_MIN || op == MPI_MAX);
}

LANE bool lane_allreduce(const void *send, void *recv, MPI_Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, const void *site) {
    struct turn turn;
    const void *own = send == MPI_IN_PLACE ? recv : send;
    (void)site;
    return begin_reduction(&turn, own, count, type, op, 0, comm) && send != recv && fits(&turn, recv, count, type) &&
           post(&turn, own, false) && fold(&turn, own, recv, type, op);
}

LANE bool lane_reduce(const void *send, void *recv, MPI_Count count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm,
                      const void *site) {
    struct turn turn;
    (void)site;
    if (!begin_reduction(&turn, send, count, type, op, root, comm)) return false;
    if (turn.rank != root) return post(&turn, send, false) && end_turn(&turn);
    return send != recv && fits(&turn, recv, count, type) && fold(&turn, send, recv, type, op);
}
