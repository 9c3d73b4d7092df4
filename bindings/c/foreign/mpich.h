/* The types of MPICH's ABI, which is Intel MPI's too. */
#pragma once

#include "int_handles.h"
#include "mpich_status.h"

typedef uintptr_t their_file;
