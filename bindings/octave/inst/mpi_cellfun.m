## [out1, ...] = mpi_cellfun (fun, cell1, ..., option, value, ...)
## [out1, ...] = mpi_cellfun (workers, fun, cell1, ...)
##
## As cellfun, on all ranks. Every rank calls it. Rank 0 hands out its own FUN
## and elements to the others as they become free, and gets the results; the
## others get []. WORKERS limits how many ranks work.
##
## In a job of one, such as a plain Octave, the call starts WORKERS processes
## of its own, and ends them afterwards. Without WORKERS it works alone.
##
## An error in FUN is raised on rank 0, with the worker's stack.
##
##   "UniformOutput"  as in cellfun
##   "ErrorHandler"   as in cellfun; it runs on the worker
##   "ChunksPerProc"  hand out the elements in about this many lots a worker,
##                    and not one by one; for a FUN that takes under 1 ms
##   "CumFunc"        return f (f (result1, result2), result3) and so on,
##                    without holding all the results
##   "VerboseLevel"   0 shows no progress bar and 1 shows it; by default
##                    it is shown on a terminal
##   "Comm"           the ranks that take part; MPI_COMM_WORLD by default
##
## Example:
##   norms = mpi_cellfun (@norm, {rand(50), rand(60), rand(70)})
##
## See also: mpi_arrayfun, cellfun.

function varargout = mpi_cellfun (varargin)
  varargout = map_on_ranks ("cellfun", nargout, varargin);
end

%!assert (mpi_cellfun (@numel, {"a", "bc"; [], 1:3}), [1, 2; 0, 3])
%!assert (mpi_cellfun ("upper", {"a", "bc"}, "UniformOutput", false), {"A", "BC"})
%!assert (mpi_cellfun (@plus, {1, 2, 3}, {10}, "CumFunc", @horzcat, "ChunksPerProc", 2), [11, 12, 13])
%!assert (mpi_cellfun (@numel, cell (0, 3)), zeros (0, 3))
%!error <same size> mpi_cellfun (@plus, {1, 2}, {1, 2, 3})
%!error <must be a cell> mpi_cellfun (@abs, 1:3)
%!error <none of UniformOutput> mpi_cellfun (@abs, {1}, "Unifrom", 0)
