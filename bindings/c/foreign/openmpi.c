/* What only Open MPI's ABI exports. */
#include "translate.h"

/* Other names for datatypes of the standard. */
OBJECT(datatype, ompi_mpi_c_complex);
OBJECT(datatype, ompi_mpi_ldblcplex);
OBJECT(datatype, ompi_mpi_real2);
OBJECT(datatype, ompi_mpi_complex4);
OBJECT(datatype, ompi_mpi_cxx_sfltcplex);

__attribute__((constructor)) static void add_synonyms(void) {
    add_synonym((uintptr_t)ompi_mpi_c_complex, MPI_C_COMPLEX);
    add_synonym((uintptr_t)ompi_mpi_ldblcplex, MPI_C_LONG_DOUBLE_COMPLEX);
    add_synonym((uintptr_t)ompi_mpi_real2, MPI_REAL2);
    add_synonym((uintptr_t)ompi_mpi_complex4, MPI_COMPLEX4);
    add_synonym((uintptr_t)ompi_mpi_cxx_sfltcplex, MPI_COMPLEX4);
}

/* Handles that the standard does not have. A program that names them loads, and a call that gets one fails. */
OBJECT(datatype, ompi_mpi_2cplex);
OBJECT(datatype, ompi_mpi_2dblcplex);
OBJECT(datatype, ompi_mpi_unavailable);
OBJECT(errhandler, ompi_mpi_errors_throw_exceptions);

/* Fortran's sentinels are known by their addresses. */
#define SENTINEL(name) _Alignas(16) int mpi_fortran_##name##_[6]
SENTINEL(argv_null);
SENTINEL(argvs_null);
SENTINEL(bottom);
SENTINEL(errcodes_ignore);
SENTINEL(in_place);
SENTINEL(status_ignore);
SENTINEL(statuses_ignore);
SENTINEL(unweighted);
SENTINEL(weights_empty);

int *MPI_F_STATUS_IGNORE = mpi_fortran_status_ignore_, *MPI_F_STATUSES_IGNORE = mpi_fortran_statuses_ignore_;
int *MPI_F08_STATUS_IGNORE = mpi_fortran_status_ignore_, *MPI_F08_STATUSES_IGNORE = mpi_fortran_statuses_ignore_;

static int copy_attribute(uintptr_t object, int keyval, void *state, void *value, void **copy, int *keep) {
    (void)object, (void)keyval, (void)state;
    *copy = value;
    *keep = 1;
    return MPI_SUCCESS;
}

static int drop_attribute(uintptr_t object, int keyval, void *state, void *value, void **copy, int *keep) {
    (void)object, (void)keyval, (void)state, (void)value, (void)copy;
    *keep = 0;
    return MPI_SUCCESS;
}

static int forget_attribute(uintptr_t object, int keyval, void *value, void *state) {
    (void)object, (void)keyval, (void)value, (void)state;
    return MPI_SUCCESS;
}

#define ATTRIBUTE_CALLBACKS(prefix)                                                         \
    __typeof__(copy_attribute) prefix##DUP_FN __attribute__((alias("copy_attribute")));       \
    __typeof__(drop_attribute) prefix##NULL_COPY_FN __attribute__((alias("drop_attribute"))); \
    __typeof__(forget_attribute) prefix##NULL_DELETE_FN __attribute__((alias("forget_attribute")))

ATTRIBUTE_CALLBACKS(OMPI_C_MPI_);
ATTRIBUTE_CALLBACKS(OMPI_C_MPI_COMM_);
ATTRIBUTE_CALLBACKS(OMPI_C_MPI_TYPE_);
ATTRIBUTE_CALLBACKS(OMPI_C_MPI_WIN_);

/* The standard has no such function. A session takes its hints when it begins, and later ones may be ignored. */
FUNCTION(int, MPI_Session_set_info, (their_session session, their_info info)) {
    (void)session, (void)info;
    return MPI_SUCCESS;
}

/* No buffer may lie in a GPU's memory. */
int MPIX_Query_cuda_support(void) { return 0; }
int MPIX_Query_rocm_support(void) { return 0; }
