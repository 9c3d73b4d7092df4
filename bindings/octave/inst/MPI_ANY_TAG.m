## value = MPI_ANY_TAG ()
##
## Return -1, the TAG that matches a message with any tag.
##
## Example:
##   MPI_Init ();
##   comm = MPI_COMM_WORLD;
##   flag = MPI_Iprobe (0, MPI_ANY_TAG, comm)
##
## See also: MPI_Recv.

function value = MPI_ANY_TAG ()
  value = -1;
end

%!assert (MPI_ANY_TAG, -1)
