/* The express lane's collectives: one turn on a board (runtime/coll/board.go), for data that fits in one piece.
 *
 * The lane waits only briefly. When it gives up, it has changed nothing but its own post, which Go finds and goes on from.
 * The helper thread never touches a board, so the lane need not own the engine. */
#pragma once

#include "lane_engine.h"

#define SIZE_OF(type, field) sizeof((struct type *)0)->field

enum {
    MOST_RANKS = SIZE_OF(masthead, cursors) / sizeof(struct lone),
    MOST_MERGES = __builtin_ctz(MOST_RANKS), /* that one operand goes through */
    POSTS = SIZE_OF(column, posts) / sizeof(struct post),
    BIN_BYTES = SIZE_OF(column, bins[0]),
    BINS = SIZE_OF(column, bins) / BIN_BYTES,
};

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
    uint8_t *posted[MOST_RANKS]; /* each other rank's data, once it has been awaited */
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

LANE void copy(uint8_t *to, const uint8_t *from, size_t bytes) {
    if (bytes <= FIRST_CELL_PAYLOAD) copy_short(to, from, bytes);
    else copy_long(to, from, bytes);
}

/* Says whether all ranks are done with a stamp. */
LANE bool passed(struct seat *seat, uint64_t stamp) {
    if ((int64_t)(stamp - seat->floor) < 0) return true;
    uint64_t floor = seat->turn << PIECE_BITS;
    for (int rank = 0; rank < seat->ranks; rank++) {
        uint64_t cursor = LOAD(&seat->head->cursors[rank].value);
        if ((int64_t)(cursor - floor) < 0) floor = cursor;
    }
    if ((int64_t)(stamp - floor) >= 0) return false;
    seat->floor = floor;
    return true;
}

/* Posts a block, or else the block for each other rank. */
static inline bool post(struct turn *turn, const uint8_t *data, bool personal) {
    struct seat *seat = turn->seat;
    struct column *column = &seat->first_column[turn->rank];
    struct post *post = post_of(seat, turn->rank);
    size_t block = turn->bytes, bytes = personal ? block * (turn->ranks - 1) : block, below = personal ? block * turn->rank : bytes;
    uint8_t *room = bytes > sizeof post->tiny ? post->brief : post->tiny;
    if (!passed(seat, post->stamp)) return false;
    if (bytes > sizeof post->brief) {
        if (!seat->bins_touched || !passed(seat, seat->bin_stamps[seat->next_bin])) return false;
        room = column->bins[seat->next_bin];
        seat->bin_stamps[seat->next_bin] = seat->turn << PIECE_BITS;
        seat->next_bin = (seat->next_bin + 1) % BINS;
    }
    copy(room, data, below);
    if (bytes > below) copy(room + below, data + below + block, bytes - below);
    post->total = turn->bytes;
    post->at = room - (uint8_t *)column;
    STORE(&post->stamp, seat->turn << PIECE_BITS);
    return true;
}

/* Waits for the posts of a range of other ranks. Go reports one whose size is not as expected. */
LANE bool await(struct turn *turn, int first, int end) {
    struct seat *seat = turn->seat;
    for (int rank = first, polls = turn->lane->patience, yields = turn->lane->yields; rank < end; rank++) {
        if (rank == turn->rank) continue;
        const struct post *post = post_of(seat, rank);
        for (; LOAD(&post->stamp) != seat->turn << PIECE_BITS; relax())
            if (polls-- <= 0 && (yields-- == 0 || !give_core_away(turn->lane))) return false;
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

/* Checking buffers. A call with empty blocks takes no turn. */

LANE bool measure(struct turn *turn, const void *buffer, MPI_Count count, MPI_Datatype type, int64_t most) {
    turn->bytes = plain_bytes(turn->lane, buffer, count, type);
    return turn->bytes >= 0 && turn->bytes <= most;
}

LANE bool is_as_measured(const struct turn *turn, const void *buffer, MPI_Count count, MPI_Datatype type) {
    return plain_bytes(turn->lane, buffer, count, type) == turn->bytes;
}

LANE bool is_own_block(const struct turn *turn, const void *block, const void *all) {
    return (uintptr_t)block == (uintptr_t)all + turn->rank * turn->bytes;
}

/* Moving data. */

LANE void copy_block(const struct turn *turn, void *to, int to_block, const void *from, int from_block) {
    copy((uint8_t *)to + to_block * turn->bytes, (const uint8_t *)from + from_block * turn->bytes, turn->bytes);
}

LANE int place_among_others(int rank, int without) { return rank - (rank > without); }

static inline bool collect_blocks(struct turn *turn, const void *send, void *recv, bool personal) {
    copy_block(turn, recv, turn->rank, send, personal ? turn->rank : 0);
    if (!await(turn, 0, turn->ranks)) return false;
    for (int rank = 0; rank < turn->ranks; rank++)
        if (rank != turn->rank) copy_block(turn, recv, rank, turn->posted[rank], personal ? place_among_others(turn->rank, rank) : 0);
    return end_turn(turn);
}

static inline bool take_block(struct turn *turn, void *recv, int root, bool personal) {
    if (!await(turn, root, root + 1)) return false;
    copy_block(turn, recv, 0, turn->posted[root], personal ? place_among_others(turn->rank, root) : 0);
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
    if (!begin_turn(&turn, comm, root) || !measure(&turn, data, count, type, LEAST_PIECE)) return false;
    return !turn.bytes || (turn.rank == root ? post(&turn, data, false) && end_turn(&turn) : take_block(&turn, data, root, false));
}

#define BUFFERS const void *send, MPI_Count send_count, MPI_Datatype send_type, void *recv, MPI_Count recv_count, MPI_Datatype recv_type

LANE bool lane_gather(BUFFERS, int root, MPI_Comm comm, const void *site) {
    struct turn turn;
    (void)site;
    if (!begin_turn(&turn, comm, root) || !measure(&turn, send, send_count, send_type, LEAST_PIECE)) return false;
    if (turn.rank != root) return !turn.bytes || (post(&turn, send, false) && end_turn(&turn));
    if (!is_as_measured(&turn, recv, recv_count, recv_type)) return false;
    return !turn.bytes || (!is_own_block(&turn, send, recv) && collect_blocks(&turn, send, recv, false));
}

LANE bool lane_scatter(BUFFERS, int root, MPI_Comm comm, const void *site) {
    struct turn turn;
    (void)site;
    if (!begin_turn(&turn, comm, root) || !measure(&turn, recv, recv_count, recv_type, LEAST_PIECE) || turn.bytes > turn.seat->part)
        return false;
    if (turn.rank != root) return !turn.bytes || take_block(&turn, recv, root, true);
    if (!is_as_measured(&turn, send, send_count, send_type)) return false;
    if (!turn.bytes) return true;
    if (is_own_block(&turn, recv, send) || !post(&turn, send, true)) return false;
    copy_block(&turn, recv, 0, send, root);
    return end_turn(&turn);
}

LANE bool among_all(BUFFERS, MPI_Comm comm, bool personal) {
    struct turn turn;
    if (!begin_turn(&turn, comm, 0) || !measure(&turn, send, send_count, send_type, personal ? turn.seat->part : BIN_BYTES) ||
        !is_as_measured(&turn, recv, recv_count, recv_type))
        return false;
    bool aliased = personal ? send == recv : is_own_block(&turn, send, recv);
    return !turn.bytes || (!aliased && post(&turn, send, personal) && collect_blocks(&turn, send, recv, personal));
}

LANE bool lane_allgather(BUFFERS, MPI_Comm comm, const void *site) {
    return (void)site, among_all(send, send_count, send_type, recv, recv_count, recv_type, comm, false);
}

LANE bool lane_alltoall(BUFFERS, MPI_Comm comm, const void *site) {
    return (void)site, among_all(send, send_count, send_type, recv, recv_count, recv_type, comm, true);
}

/* Reducing: sums, minima and maxima of the commonest numbers, with the same bits as runtime/op gives.
 * A sum that is not a number is left to Go, as its payload depends on the instructions that made it. */

#define FOR_EACH_ITEM _Pragma("omp simd reduction(| : invalid)") for (size_t i = 0; i < count; i++)

#define DEFINE_COMBINE(name, type, sum_type)                                                          \
    static inline bool name(MPI_Op op, void *into, const void *left, const void *right, size_t bytes) { \
        typedef type item __attribute__((aligned(1), may_alias));                                     \
        const item *a = left, *b = right;                                                             \
        item *result = into;                                                                          \
        size_t count = bytes / sizeof(type);                                                          \
        int invalid = 0;                                                                              \
        if (op == MPI_SUM) FOR_EACH_ITEM invalid |= __builtin_isnan((float)(result[i] = (sum_type)a[i] + (sum_type)b[i])); \
        else if (op == MPI_MIN) FOR_EACH_ITEM result[i] = a[i] < b[i] ? a[i] : b[i];                  \
        else FOR_EACH_ITEM result[i] = a[i] > b[i] ? a[i] : b[i];                                     \
        return !invalid;                                                                              \
    }
DEFINE_COMBINE(combine_int32, int32_t, uint32_t)
DEFINE_COMBINE(combine_int64, int64_t, uint64_t)
DEFINE_COMBINE(combine_float32, float, float)
DEFINE_COMBINE(combine_float64, double, double)

LANE uint8_t format_of(const struct turn *turn, MPI_Datatype type) { return turn->lane->item_formats[(uint8_t)(uintptr_t)type]; }

static inline bool fold(struct turn *turn, const void *own, void *result, MPI_Datatype type, MPI_Op op) {
    _Alignas(64) uint8_t partial[MOST_MERGES][SHORT_REDUCTION];
    uint8_t format = format_of(turn, type);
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

LANE bool begin_reduction(struct turn *turn, const void *own, MPI_Count count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
    return begin_turn(turn, comm, root) && measure(turn, own, count, type, turn->seat->most_reduced) && format_of(turn, type) &&
           (op == MPI_SUM || op == MPI_MIN || op == MPI_MAX);
}

LANE bool lane_allreduce(const void *send, void *recv, MPI_Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, const void *site) {
    struct turn turn;
    const void *own = send == MPI_IN_PLACE ? recv : send;
    (void)site;
    if (!begin_reduction(&turn, own, count, type, op, 0, comm) || send == recv || !is_as_measured(&turn, recv, count, type)) return false;
    return !turn.bytes || (post(&turn, own, false) && fold(&turn, own, recv, type, op));
}

LANE bool lane_reduce(const void *send, void *recv, MPI_Count count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm,
                      const void *site) {
    struct turn turn;
    (void)site;
    if (!begin_reduction(&turn, send, count, type, op, root, comm)) return false;
    if (turn.rank != root) return !turn.bytes || (post(&turn, send, false) && end_turn(&turn));
    return send != recv && is_as_measured(&turn, recv, count, type) && (!turn.bytes || fold(&turn, send, recv, type, op));
}
