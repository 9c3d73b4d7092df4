## comm = __mpi_world__ ()
##
## Internal: return MPI_COMM_WORLD, after starting MPI if that is still to do.

function comm = __mpi_world__ ()
  if (! MPI_Initialized ())
    MPI_Init ();
  end
  comm = MPI_COMM_WORLD ();
end

%!assert (MPI_Comm_size (__mpi_world__ ()), 1)
