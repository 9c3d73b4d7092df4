## value = MPI_PROC_NULL ()
##
## Return -2, the rank of nobody. A send to it does nothing, and a receive from
## it gives [] at once.
##
## Example:
##   MPI_Init ();
##   comm = MPI_COMM_WORLD;
##   nothing = MPI_Recv (MPI_PROC_NULL, 7, comm)
##
## See also: MPI_Recv.

function value = MPI_PROC_NULL ()
  value = -2;
end

%!assert (MPI_PROC_NULL, -2)
