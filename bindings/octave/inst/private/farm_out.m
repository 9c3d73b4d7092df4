## The master's side of farm. A worker has one task at a time, so at most one outcome of each is in flight.
## After an error or Ctrl-C, the receives that are dropped here take what the workers still send.

function result = farm_out (job, workers, channel)
  tags = farm_tags ();
  folds = isfield (job, "fold");
  ## Outcomes that are early wait for their turn in the fold, so a slow task must not let the others run away.
  window = merge (folds, 8 * max (1, numel (workers)), Inf);
  if (folds)
    result = job.initial;
  end
  outcomes = cell (1, job.tasks);
  arrived = false (1, job.tasks + 1);
  requests = cell (size (workers));
  task_of = zeros (size (workers));
  handed_out = folded = 0;

  MPI_Send (job.work, workers, tags.work, channel);
  bar = progress_bar (job.tasks);
  unwind_protect
    for finished = 1:job.tasks
      if (isempty (workers))
        k = finished;
        outcomes{k} = job.work (job.task (k));
      else
        for w = find (! task_of)
          if (handed_out < min (job.tasks, folded + window))
            task_of(w) = ++handed_out;
            MPI_Send (job.task (handed_out), workers(w), tags.task, channel);
            requests{w} = MPI_Irecv (workers(w), -1, channel);
          end
        end
        [w, outcome, ~, stat] = MPI_Waitany (requests);
        if (stat.tag == tags.failure)
          raise (outcome, workers(w));
        end
        k = task_of(w);
        task_of(w) = 0;
        outcomes{k} = outcome;
      end
      arrived(k) = true;
      while (folds && arrived(folded + 1))
        folded += 1;
        result = job.fold (result, outcomes{folded});
        outcomes{folded} = [];
      end
      if (job.show_progress)
        bar = progress_bar (bar, finished);
      end
    end
  unwind_protect_cleanup
    progress_bar (bar, "close");
  end_unwind_protect
  if (! folds)
    result = outcomes;
  end
end

## Raises a worker's error, with the master's stack below the worker's.
function raise (failure, worker)
  frame = struct ("file", "", "name", sprintf ("the worker of rank %d", worker), "line", -1, "column", -1);
  failure.stack = [failure.stack(:); frame; dbstack(3)];
  rethrow (failure);
end
