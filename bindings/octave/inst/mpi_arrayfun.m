## [out1, ...] = mpi_arrayfun (fun, array1, ..., option, value, ...)
## [out1, ...] = mpi_arrayfun (workers, fun, array1, ...)
##
## As arrayfun, on all ranks. mpi_cellfun describes how the work is shared, and
## the options.
##
## Example:
##   radii = mpi_arrayfun (@(n) max (abs (eig (randn (n)))), 10:10:50)
##
## See also: mpi_cellfun, arrayfun.

function varargout = mpi_arrayfun (varargin)
  varargout = map_on_ranks ("arrayfun", nargout, varargin);
end

%!assert (mpi_arrayfun (@(s) s.x, struct ("x", {1; 2})), [1; 2])
%!test
%! [q, r] = mpi_arrayfun (@(n) deal (fix (n / 2), int8 (mod (n, 2))), 1:3);
%! assert (q, [0, 1, 1]);
%! assert (r, int8 ([1, 0, 1]));
%!assert (mpi_arrayfun (@(n) error ("no"), 1:3, "ErrorHandler", @(failure, n) failure.index), 1:3)
