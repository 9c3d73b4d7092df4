## hello2dimmat ()
##
## A demonstration: every rank sends a matrix to rank 0, which shows it.
##
## Example:
##   hello2dimmat ();
##
## See also: helloworld, MPI_Send.

function hello2dimmat ()
  show_from_each (@(rank) rank + magic (4));
end

%!assert (regexp (evalc ("hello2dimmat"), "^Rank 0 of 1 sent:\n"))
