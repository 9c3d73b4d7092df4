## helloworld ()
##
## A demonstration: every rank sends a greeting to rank 0, which prints it.
##
## Example:
##   helloworld ();
##
## See also: hellocell, hellostruct, hello2dimmat, hellosparsemat, Pi, mc_example.

function helloworld ()
  show_from_each (@(rank) sprintf ("Greetings from process %d on %s!", rank, MPI_Get_processor_name ()));
end

%!assert (regexp (evalc ("helloworld"), "Greetings from process 0 on "))
