/* Fortran in MPICH's ABI. Its sentinels share common blocks. */
#pragma once

#include "int_handles.h"
#include "mpich_status.h"

typedef uint32_t their_file;

#define COMMON_BLOCK _Alignas(16) __attribute__((common))

COMMON_BLOCK int mpipriv1_[7], mpipriv2_[6], mpifcmb5_[1], mpifcmb9_[1], mpifcmba_[1];
COMMON_BLOCK char mpiprivc_[2];

#define FORTRAN_BOTTOM &mpipriv1_[0]
#define FORTRAN_IN_PLACE &mpipriv1_[1]
#define FORTRAN_STATUS_IGNORE &mpipriv1_[2]
#define FORTRAN_STATUSES_IGNORE &mpipriv2_[0]
#define FORTRAN_ERRCODES_IGNORE &mpipriv2_[5]
#define FORTRAN_ARGVS_NULL &mpiprivc_[0]
#define FORTRAN_ARGV_NULL &mpiprivc_[1]
#define FORTRAN_UNWEIGHTED mpifcmb5_
#define FORTRAN_WEIGHTS_EMPTY mpifcmb9_
#define FORTRAN_BUFFER_AUTOMATIC mpifcmba_
