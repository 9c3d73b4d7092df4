/* Open MPI's status, in C and Fortran. */
#pragma once

#include <stdint.h>

/* A status in Fortran is only as aligned as an int. */
typedef struct __attribute__((packed, aligned(4))) {
    int source, tag, error;
    int cancelled;
    int64_t bytes;
} their_status;

#include "plain_status.h"
