## Every rank sends make_value (rank) to rank 0, which shows the values in rank order.

function show_from_each (make_value)
  comm = MPI_Comm_dup (__mpi_world__ ());
  rank = MPI_Comm_rank (comm);
  ranks = MPI_Comm_size (comm);
  MPI_Send (make_value (rank), 0, 0, comm);
  if (rank == 0)
    for source = 0:ranks - 1
      printf ("Rank %d of %d sent:\n", source, ranks);
      disp (MPI_Recv (source, 0, comm));
    end
  end
  MPI_Comm_free (comm);
end
