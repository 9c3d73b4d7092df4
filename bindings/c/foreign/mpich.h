/* The types of MPICH's ABI, which is Intel MPI's too. A live handle is the standard ABI's, cut to 32 bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t their_comm, their_datatype, their_errhandler, their_group, their_info, their_message, their_op,
    their_request, their_session, their_win;
typedef uintptr_t their_file;

typedef struct {
    uint32_t bytes_low;
    uint32_t bytes_high_and_cancelled;
    int source, tag, error;
} their_status;

static inline bool is_live(uintptr_t theirs) { return theirs >= FIRST_LIVE_HANDLE; }
static inline uintptr_t live_in(uintptr_t theirs) { return theirs; }
static inline uintptr_t live_out(uintptr_t ours) { return ours; }

static inline int64_t bytes_of(const their_status *status) {
    return (int64_t)(status->bytes_high_and_cancelled >> 1) << 32 | status->bytes_low;
}

static inline int cancelled_of(const their_status *status) { return status->bytes_high_and_cancelled & 1; }

static inline void set_outcome(their_status *status, int64_t bytes, int cancelled) {
    status->bytes_low = (uint32_t)bytes;
    status->bytes_high_and_cancelled = (uint32_t)(bytes >> 32) << 1 | (cancelled != 0);
}
