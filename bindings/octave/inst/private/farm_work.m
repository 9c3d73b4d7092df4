## A worker's side of farm. Whatever goes wrong with a task is the master's to raise.

function farm_work (channel)
  tags = farm_tags ();
  work = unusable = [];
  while (true)
    tag = MPI_Probe (0, -1, channel).tag;
    try
      message = MPI_Recv (0, tag, channel);
      if (tag == tags.stop)
        return;
      elseif (tag == tags.work)
        work = message;
      elseif (isempty (work))
        rethrow (unusable);
      else
        MPI_Send (work (message), 0, tags.outcome, channel);
      end
    catch failure
      if (tag == tags.work)
        unusable = failure;
      else
        MPI_Send (describe (failure), 0, tags.failure, channel);
      end
    end
  end
end

## The package's frames, and those from farm_work outwards, say nothing about the task.
function described = describe (failure)
  stack = failure.stack(1:end - numel (dbstack (1)));
  stack(startsWith ({stack.file}, fileparts (mfilename ("fullpath")))) = [];
  described = struct ("message", failure.message, "identifier", failure.identifier, "stack", stack);
end
