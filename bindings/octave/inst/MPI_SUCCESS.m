## value = MPI_SUCCESS ()
##
## Return 0, the INFO of a call that has succeeded.
##
## Example:
##   MPI_Init ();
##   comm = MPI_COMM_WORLD;
##   assert (MPI_Barrier (comm), MPI_SUCCESS);
##
## See also: MPI_Recv.

function value = MPI_SUCCESS ()
  value = 0;
end

%!assert (MPI_SUCCESS, 0)
