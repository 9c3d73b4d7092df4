## count = montecarlo (f, args, reps, outfile, n_pooled, verbose)
##
## Call f (args) REPS times, shared among the ranks, and append each result, a
## row of numbers, to the text file OUTFILE. Every rank calls it, and rank 0
## writes. A worker sends N_POOLED results at a time (1 by default). If VERBOSE
## is true, a progress bar is shown.
##
## COUNT is the number of rows written on rank 0, and [] on the other ranks.
##
## Example:
##   file = tempname ();
##   if (montecarlo (@(args) mean (randn (args{:})), {30, 2}, 100, file, 10))
##     spread = std (load (file))
##     delete (file);
##   end
##
## See also: mpi_arrayfun, mc_example.

function count = montecarlo (f, args, reps, outfile, n_pooled = 1, verbose = false)
  if (nargin < 4)
    print_usage ();
  end
  validateattributes (reps, {"numeric"}, {"scalar", "integer", "nonnegative"}, "montecarlo", "REPS");
  validateattributes (n_pooled, {"numeric"}, {"scalar", "integer", "positive"}, "montecarlo", "N_POOLED");
  job.work = @(n) arrayfun (@(~) feval (f, args), 1:n, "UniformOutput", false);
  job.tasks = ceil (reps / n_pooled);
  job.task = @(k) min (n_pooled, reps - (k - 1) * n_pooled);
  job.initial = 0;
  job.fold = @(count, rows) count + append_rows (outfile, rows);
  job.show_progress = verbose;
  count = farm (__mpi_world__ (), Inf, @(workers) job);
end

function count = append_rows (outfile, rows)
  [file, reason] = fopen (outfile, "a");
  if (file < 0)
    error ("MPI:file", "montecarlo: cannot append to %s: %s", outfile, reason);
  end
  for row = rows
    fprintf (file, "%s\n", strtrim (sprintf ("%.17g ", row{1})));
  end
  fclose (file);
  count = numel (rows);
end

%!test
%! file = tempname ();
%! assert (montecarlo (@(args) [args{:}], {pi, 2}, 5, file, 2), 5);
%! assert (load (file), repmat ([pi, 2], 5, 1));
%! delete (file);
%!error <cannot append to> montecarlo (@(args) 1, {}, 1, tempdir ())
%!error <REPS> montecarlo (@(args) 1, {}, -1, "unused")
