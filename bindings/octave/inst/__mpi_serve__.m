## __mpi_serve__ ()
##
## Internal: the life of a worker that mpi_cellfun has spawned.

function __mpi_serve__ ()
  MPI_Init ();
  sigterm_dumps_octave_core (false);
  comm = __mpi_parent__ ();
  master = MPI_Recv (0, 0, comm);
  cd (master.folder);
  warning ("off", "Octave:shadowed-function");
  addpath (master.path);
  evalin ("base", ["1;\n" master.functions]);
  farm (comm, Inf, []);
  MPI_Comm_free (comm);
end

%!error <not spawned>
%! __mpi_world__ ();
%! __mpi_parent__ ();
