## results = Pi ()
## results = Pi (intervals)
##
## A demonstration: integrate 4 / (1 + x^2) from 0 to 1, with the intervals
## (10^7 by default) shared among the ranks. Rank 0 gets a struct with the
## fields pi, err and time, and prints it if there is no output.
##
## Example:
##   Pi (1e5);
##
## See also: MPI_Reduce.

function results = Pi (intervals = 1e7, ~)
  comm = __mpi_world__ ();
  rank = MPI_Comm_rank (comm);
  start = MPI_Wtime ();
  x = (rank + 0.5 : MPI_Comm_size (comm) : intervals) / intervals;
  estimate = MPI_Reduce (sum (4 ./ (1 + x .^ 2)) / intervals, "sum", 0, comm);
  if (nargout > 0)
    results = struct ("pi", estimate, "err", estimate - pi, "time", MPI_Wtime () - start);
  elseif (rank == 0)
    printf ("pi = %.15f, error %.1e, in %.3f s\n", estimate, estimate - pi, MPI_Wtime () - start);
  end
end

%!assert (Pi (1e4).pi, pi, 1e-8)
