## hellocell ()
##
## A demonstration: every rank sends a cell to rank 0, which shows it.
##
## Example:
##   hellocell ();
##
## See also: helloworld, MPI_Send.

function hellocell ()
  show_from_each (@(rank) {"rank", rank, magic(3), {int8(rank)}});
end

%!assert (regexp (evalc ("hellocell"), "^Rank 0 of 1 sent:\n"))
