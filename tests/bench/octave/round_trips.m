## Times round trips between 2 ranks. The arguments are what round_trips.c printed.
pkg load mpi

function microseconds = median_round_trip (value, rounds, comm)
  for batch = 1:15
    start = MPI_Wtime ();
    if (MPI_Comm_rank (comm) == 0)
      for i = 1:rounds
        MPI_Send (value, 1, 0, comm);
        value = MPI_Recv (1, 0, comm);
      end
    else
      for i = 1:rounds
        value = MPI_Recv (0, 0, comm);
        MPI_Send (value, 0, 0, comm);
      end
    end
    times(batch) = MPI_Wtime () - start;
  end
  microseconds = 1e6 * median (times) / rounds;
end

## What the interpreter takes for the two calls that a round trip waits for, if they do nothing.
function microseconds = median_empty_calls (value, rounds, comm)
  for batch = 1:15
    start = MPI_Wtime ();
    for i = 1:rounds
      size_equal (value, 1, 0, comm);
      same = size_equal (1, 0, comm);
    end
    times(batch) = MPI_Wtime () - start;
  end
  microseconds = 1e6 * median (times) / rounds;
end

function microseconds = median_cellfun (values)
  for batch = 1:51
    start = MPI_Wtime ();
    copy = cellfun (@(x) x, values, "UniformOutput", false);
    times(batch) = MPI_Wtime () - start;
  end
  microseconds = 1e6 * median (times);
end

MPI_Init ();
comm = MPI_COMM_WORLD;
in_c = str2double (argv ());
scalars = num2cell (rand (1, 1000));
scalar = median_round_trip (pi, 5000, comm);
vector = median_round_trip (rand (1, 100), 2000, comm);
matrix = median_round_trip (rand (1000), 20, comm);
cells = median_round_trip (scalars, 100, comm);
if (MPI_Comm_rank (comm) == 0)
  copying = median_cellfun (scalars);
  printf ("a scalar                %8.2f us, %.2f us more than C's %.2f\n", scalar, scalar - in_c(1), in_c(1));
  printf ("  two empty calls       %8.2f us\n", median_empty_calls (pi, 5000, comm));
  printf ("100 doubles             %8.2f us\n", vector);
  printf ("a 1000x1000 matrix      %8.0f us, %.2f times C's %.0f\n", matrix, matrix / in_c(2), in_c(2));
  printf ("  C with two buffers    %8.0f us\n", in_c(3));
  printf ("a cell of 1,000 scalars %8.0f us, %.2f times cellfun's %.0f\n", cells, cells / copying, copying);
end
MPI_Finalize ();
