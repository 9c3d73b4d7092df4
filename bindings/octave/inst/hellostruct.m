## hellostruct ()
##
## A demonstration: every rank sends a struct to rank 0, which shows it.
##
## Example:
##   hellostruct ();
##
## See also: helloworld, MPI_Send.

function hellostruct ()
  show_from_each (@(rank) struct ("rank", rank, "host", MPI_Get_processor_name ()));
end

%!assert (regexp (evalc ("hellostruct"), "^Rank 0 of 1 sent:\n"))
