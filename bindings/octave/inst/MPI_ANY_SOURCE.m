## value = MPI_ANY_SOURCE ()
##
## Return -1, the SOURCE that matches a message from any rank.
##
## Example:
##   MPI_Init ();
##   comm = MPI_COMM_WORLD;
##   flag = MPI_Iprobe (MPI_ANY_SOURCE, 7, comm)
##
## See also: MPI_Recv.

function value = MPI_ANY_SOURCE ()
  value = -1;
end

%!assert (MPI_ANY_SOURCE, -1)
