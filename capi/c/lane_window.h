/* The express lane of windows whose memory is all mapped here. See lane_engine.h, and runtime/rma/lane_unsafe.go.
 * These calls touch nothing that the helper thread does, so they need not enter the engine. */
#pragma once

#include "lane_engine.h"

LANE struct state *known_window(const struct lane *lane, MPI_Win handle, int rank) {
    if (UNLIKELY(!lane || !handle)) return NULL;
    const struct window_cache *cache = tally_process.windows;
    const struct cached_window *window = &cache->entries[(uintptr_t)handle % CACHED_WINDOWS];
    return UNLIKELY(window->handle != (uintptr_t)handle || (uint32_t)rank >= window->state->size) ? NULL : window->state;
}

/* Returns the target's memory for a valid access with the same plain buffer at both ends, or NULL. */
LANE uint8_t *reach(const void *origin, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement,
                    MPI_Count target_count, MPI_Datatype target_type, MPI_Win handle, int64_t *bytes) {
    const struct lane *lane = open_lane();
    struct state *window = known_window(lane, handle, rank);
    if (UNLIKELY(!window || type != target_type || count != target_count)) return NULL;
    const struct target *target = &window->targets[rank];
    int64_t offset;
    *bytes = plain_bytes(lane, origin, count, type);
    if (UNLIKELY(*bytes <= 0 || !(window->open | target->open) || displacement < 0)) return NULL;
    if (UNLIKELY(__builtin_mul_overflow(displacement, target->unit, &offset) || offset > target->bytes - *bytes)) return NULL;
    window->used = 1;
    return (uint8_t *)(uintptr_t)(target->address + offset);
}

LANE bool lane_put(const void *origin, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement,
                   MPI_Count target_count, MPI_Datatype target_type, MPI_Win handle, const void *site) {
    (void)site;
    int64_t bytes;
    uint8_t *target = reach(origin, count, type, rank, displacement, target_count, target_type, handle, &bytes);
    if (target) memmove(target, origin, (size_t)bytes);
    return target;
}

LANE bool lane_get(void *origin, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement,
                   MPI_Count target_count, MPI_Datatype target_type, MPI_Win handle, const void *site) {
    (void)site;
    int64_t bytes;
    const uint8_t *target = reach(origin, count, type, rank, displacement, target_count, target_type, handle, &bytes);
    if (target) memmove(origin, target, (size_t)bytes);
    return target;
}

LANE bool lane_win_flush_local(int rank, MPI_Win handle, const void *site) {
    (void)site;
    struct state *window = known_window(open_lane(), handle, rank);
    if (UNLIKELY(!window || !((window->open | window->targets[rank].open) & OPEN_PASSIVE))) return false;
    if (UNLIKELY((window->flushes + 1u) % FLUSHES_PER_BREATH == 0)) return false;
    window->flushes++;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return true;
}

LANE bool lane_win_flush(int rank, MPI_Win handle, const void *site) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return lane_win_flush_local(rank, handle, site);
}
