/* The types of Open MPI's ABI. A predefined handle is the address of an object, so live ones are made odd. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "openmpi_status.h"

typedef uintptr_t their_comm, their_datatype, their_errhandler, their_file, their_group, their_info, their_message,
    their_op, their_request, their_session, their_win;

/* Executables hold copies of the objects, so the sizes are part of the ABI. Nothing reads the contents. */
enum {
    comm_bytes = 512,
    datatype_bytes = 512,
    errhandler_bytes = 1024,
    file_bytes = 1536,
    group_bytes = 256,
    info_bytes = 256,
    message_bytes = 256,
    op_bytes = 2048,
    request_bytes = 256,
    session_bytes = 512,
    win_bytes = 512,
};

#define OBJECT(kind, name) _Alignas(32) char name[kind##_bytes]

static inline bool is_live(uintptr_t theirs) { return theirs & 1; }
static inline uintptr_t live_in(uintptr_t theirs) { return theirs >> 1; }
static inline uintptr_t live_out(uintptr_t ours) { return ours << 1 | 1; }
