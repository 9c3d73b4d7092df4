## [flag, info] = MPI_Finalized ()
##
## Tell whether MPI_Finalize has been called.
##
## Example:
##   MPI_Init ();
##   assert (! MPI_Finalized ());
##
## See also: MPI_Finalize, MPI_Initialized.

function varargout = MPI_Finalized (varargin)
  compiled_elsewhere ();
end

%!shared comm
%! comm = __mpi_world__ ();
%!assert (MPI_Finalized (), false)
