/* MPICH's status, in C and Fortran. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t bytes_low;
    uint32_t bytes_high_and_cancelled;
    int source, tag, error;
} their_status;

static inline int64_t bytes_of(const their_status *status) {
    return (int64_t)(status->bytes_high_and_cancelled >> 1) << 32 | status->bytes_low;
}

static inline int cancelled_of(const their_status *status) { return status->bytes_high_and_cancelled & 1; }

static inline void set_outcome(their_status *status, int64_t bytes, int cancelled) {
    status->bytes_low = (uint32_t)bytes;
    status->bytes_high_and_cancelled = (uint32_t)(bytes >> 32) << 1 | (cancelled != 0);
}
