/* For a their_status whose count and cancellation are plain fields. */
#pragma once

static inline int64_t bytes_of(const their_status *status) { return status->bytes; }
static inline int cancelled_of(const their_status *status) { return status->cancelled; }

static inline void set_outcome(their_status *status, int64_t bytes, int cancelled) {
    status->bytes = bytes;
    status->cancelled = cancelled;
}
