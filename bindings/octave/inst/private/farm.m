## Master and workers. All ranks of COMM call it; rank 0 gets the result and the others [].
## Only rank 0 calls plan (workers), which returns a job with these fields:
##
##   tasks          how many there are
##   task (k)       makes the kth
##   work (task)    runs on a worker
##   fold (r, x)    if present, takes each task's outcome in order, starting from the field "initial";
##                  if not, the result is a cell of the outcomes
##   show_progress

function result = farm (comm, most_workers, plan)
  result = [];
  channel = MPI_Comm_dup (comm);
  others = 1:MPI_Comm_size (channel) - 1;
  is_master = MPI_Comm_rank (channel) == 0;
  unwind_protect
    if (is_master)
      workers = others(1:min (end, most_workers));
      result = farm_out (plan (max (1, numel (workers))), workers, channel);
    else
      farm_work (channel);
    end
  unwind_protect_cleanup
    if (is_master)
      MPI_Send ([], others, farm_tags ().stop, channel);
    end
    MPI_Comm_free (channel);
  end_unwind_protect
end
