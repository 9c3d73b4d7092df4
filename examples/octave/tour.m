## A tour of the package: mpiexec -n 4 octave-cli tour.m

pkg load mpi
MPI_Init ();
comm = MPI_COMM_WORLD;
rank = MPI_Comm_rank (comm);
ranks = MPI_Comm_size (comm);

## Any value can travel, and a receive needs no size. The send holds on to its value, so the variable is free at once.
parcel = struct ("from", rank, "matrix", rand (500), "scale", @(x) (rank + 1) * x);
requests = [MPI_Irecv(MPI_ANY_SOURCE, 7, comm), MPI_Isend(parcel, mod (rank + 1, ranks), 7, comm)];
clear parcel
if (rank == 0)
  disp ("The requests of rank 0:");
  MPI_Pending ();
end
parcel = MPI_Waitall (requests){1};

line = sprintf ("rank %d got a %dx%d matrix from rank %d, and a function that maps 10 to %d",
                rank, size (parcel.matrix), parcel.from, parcel.scale (10));
lines = MPI_Gather (line, 0, comm);

## Rank 0 hands the elements to the other ranks as they become free.
hits = mpi_arrayfun (@(n) nnz (sumsq (rand (2, n)) < 1), repmat (1e5, 1, 40));

if (rank == 0)
  printf ("%s\n", lines{:});
  printf ("4 million random points say that pi is near %.2f\n", 4 * sum (hits) / 4e6);
end
MPI_Finalize ();
