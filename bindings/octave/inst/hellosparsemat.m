## hellosparsemat ()
##
## A demonstration: every rank sends a sparse matrix to rank 0, which shows it.
##
## Example:
##   hellosparsemat ();
##
## See also: helloworld, MPI_Send.

function hellosparsemat ()
  show_from_each (@(rank) (rank + 1) * speye (3));
end

%!assert (regexp (evalc ("hellosparsemat"), "^Rank 0 of 1 sent:\n"))
