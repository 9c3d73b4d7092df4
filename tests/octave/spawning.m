## A plain Octave starts workers of its own.
addpath (fileparts (mfilename ("fullpath")));
pkg load mpi

function [y, pid] = only_in_this_script (x)
  assert (x > 0, "not positive");
  y = scaled_by (1) (x);
  pid = getpid ();
end

[doubled, pids] = mpi_arrayfun (2, @only_in_this_script, 1:6);
assert (doubled, 2:2:12);
assert (numel (setdiff (pids, getpid ())), 2);
failure_of (@() mpi_cellfun (2, @only_in_this_script, {1, -1, 2}), "", "not positive");
