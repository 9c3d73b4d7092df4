/* What only MPICH's ABI exports. */
#include "translate.h"

#define MPIX_C_FLOAT16 0x4c000246

__attribute__((constructor)) static void add_synonyms(void) { add_synonym(MPIX_C_FLOAT16, MPI_REAL2); }

/* These are variables here, so they can have the standard ABI's values. */
int *const unweighted __asm__("MPI_UNWEIGHTED") = MPI_UNWEIGHTED;
int *const weights_empty __asm__("MPI_WEIGHTS_EMPTY") = MPI_WEIGHTS_EMPTY;
const MPI_T_pvar_handle all_handles __asm__("MPI_T_PVAR_ALL_HANDLES") = MPI_T_PVAR_ALL_HANDLES;

/* Where Fortran's sentinels are, in a program that has any. */
extern int mpipriv1_[] __attribute__((weak)), mpipriv2_[] __attribute__((weak));
int *MPI_F_STATUS_IGNORE = &mpipriv1_[2], *MPI_F_STATUSES_IGNORE = mpipriv2_;
int *MPI_F08_STATUS_IGNORE = &mpipriv1_[2], *MPI_F08_STATUSES_IGNORE = mpipriv2_;

int MPIR_Dup_fn(their_comm comm, int keyval, void *state, void *value, void **copy, int *keep) {
    (void)comm, (void)keyval, (void)state;
    *copy = value;
    *keep = 1;
    return MPI_SUCCESS;
}

/* No buffer may lie in a GPU's memory. */
int MPIX_Query_cuda_support(void) { return 0; }
int MPIX_Query_hip_support(void) { return 0; }
int MPIX_Query_ze_support(void) { return 0; }

int MPIX_GPU_query_support(int type, int *supported) {
    (void)type;
    *supported = 0;
    return MPI_SUCCESS;
}
