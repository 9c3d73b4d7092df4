/* What all parts of the express lane need of the engine: its gate, handles, tickets and rings. */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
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

/* A thread's first call goes to Go, which bars the lane if threads may then call at once (capi/threads.go). */

LANE bool end_lane(bool done) {
    STORE(&tally_process.in_lane, 0);
    return done;
}

LANE bool begin_lane(void) {
    if (UNLIKELY(!tally_crossings || LOAD(&tally_process.lane_barred))) return false;
    STORE(&tally_process.in_lane, 1);
    BIASED_FENCE();
    return UNLIKELY(LOAD(&tally_process.lane_barred)) ? end_lane(false) : true;
}

/* Owning the engine: the same steps as runtime/p2p/gate.go. */

static __attribute__((noinline, unused)) void wake_all(uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

LANE void ring(struct doorbell *bell) {
    uint32_t armed = LOAD(&bell->sleep);
    if (UNLIKELY(armed & 1) && __sync_bool_compare_and_swap(&bell->sleep, armed, armed + 1)) wake_all(&bell->sleep);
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

/* The rank must be one of the communicator's. The route may lie past the last, in another job. */
LANE uint32_t route_of(const struct comm *comm, int rank) {
    return (uint32_t)(comm->table ? comm->table[rank] : comm->first + rank * comm->stride);
}

/* Returns the size of a valid buffer of a contiguous predefined type, or -1. */
LANE int64_t plain_bytes(const struct lane *lane, const void *buffer, MPI_Count count, MPI_Datatype type) {
    uintptr_t index = (uintptr_t)type - (uintptr_t)MPI_DATATYPE_NULL;
    if (UNLIKELY(index >= sizeof lane->item_bytes || !lane->item_bytes[index] || (uint64_t)count > INT_MAX)) return -1;
    if (UNLIKELY((uintptr_t)buffer <= (uintptr_t)MPI_IN_PLACE && (buffer || count))) return -1;
    return count * lane->item_bytes[index];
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

/* Rings, as in runtime/transport/shm/ring_unsafe.go. */

enum { FIRST_CELL_PAYLOAD = CELL_BYTES - sizeof(struct frame) };

LANE struct frame *frame_at(uint8_t *cells, uint64_t position) { return (struct frame *)(cells + position % RING_CELLS * CELL_BYTES); }
LANE uint32_t stamp_at(uint64_t position) { return (uint32_t)position << 1 | 1; }
LANE uint64_t cells_for(uint32_t bytes) { return (sizeof(struct frame) + bytes + CELL_BYTES - 1) / CELL_BYTES; }
LANE int64_t charge_for(uint32_t bytes) { return CHARGE_PER_MESSAGE + bytes + bytes / 8; }

_Static_assert(FIRST_CELL_PAYLOAD <= 32, "copy_short fills the first cell");
LANE void copy_short(uint8_t *to, const uint8_t *from, size_t bytes) {
    if (bytes >= 16) memcpy(to, from, 16), memcpy(to + bytes - 16, from + bytes - 16, 16);
    else if (bytes >= 8) memcpy(to, from, 8), memcpy(to + bytes - 8, from + bytes - 8, 8);
    else if (bytes >= 4) memcpy(to, from, 4), memcpy(to + bytes - 4, from + bytes - 4, 4);
    else if (bytes > 0) to[0] = from[0], to[bytes / 2] = from[bytes / 2], to[bytes - 1] = from[bytes - 1];
}

/* The call hides the bound on the size, for which the compiler would choose a slow string instruction. */
static __attribute__((noipa, unused)) void copy_long(uint8_t *to, const uint8_t *from, size_t bytes) { memcpy(to, from, bytes); }

#ifdef __x86_64__
LANE void relax(void) { __builtin_ia32_pause(); }
LANE void prefetch_to_write(const void *line) { __asm__ volatile("prefetchw (%0)" : : "r"(line)); }
#else
LANE void relax(void) { __asm__ volatile("yield"); }
LANE void prefetch_to_write(const void *line) { __builtin_prefetch(line, 1); }
#endif

/* Waiting among crowded ranks, by the rules of runtime/p2p/wait.go. */

LANE int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Returns false, and keeps the core, if the rank had better sleep. */
static inline bool give_core_away(struct lane *lane) {
    if (UNLIKELY(lane->slow_yields) && (unsigned)__builtin_popcount(lane->slow_yields) >= HOGGED_YIELDS) return false;
    int64_t began = nanoseconds();
    sched_yield();
    lane->slow_yields = (uint8_t)(lane->slow_yields << 1 | (nanoseconds() - began >= SLOW_YIELD_NS));
    return true;
}
