/* Handles that are integers. A live one is the standard ABI's, cut to 32 bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t their_comm, their_datatype, their_errhandler, their_group, their_info, their_message, their_op,
    their_request, their_session, their_win;

static inline bool is_live(uintptr_t theirs) { return theirs >= FIRST_LIVE_HANDLE; }
static inline uintptr_t live_in(uintptr_t theirs) { return theirs; }
static inline uintptr_t live_out(uintptr_t ours) { return ours; }
