## The body of mpi_cellfun and mpi_arrayfun. MAPPER is "cellfun" or "arrayfun".

function outputs = map_on_ranks (mapper, wanted, args)
  call = parse_map_arguments (mapper, args);
  outputs = cell (1, wanted);
  comm = call.Comm;
  make_job = @(workers) plan (call, wanted, workers);
  if (MPI_Comm_size (comm) > 1 || isinf (call.workers))
    results = farm (comm, call.workers, make_job);
  else
    results = farm_on_spawned (min (call.workers, max (1, prod (common_shape (call)))), make_job);
  end
  if (MPI_Comm_rank (comm) != 0)
    return;
  end

  shape = common_shape (call);
  if (prod (shape) == 0 && isempty (call.CumFunc))
    [outputs{1:wanted}] = feval (mapper, call.fun, call.inputs{:}, "UniformOutput", call.UniformOutput);
  elseif (isempty (call.CumFunc))
    results = vertcat (results{:});
    for i = 1:columns (results)
      outputs{i} = reshape (results(:, i), shape);
      if (call.UniformOutput)
        outputs{i} = cellfun (@(result) result, outputs{i});
      end
    end
  elseif (! isempty (results))
    outputs = results;
  end
end

function job = plan (call, wanted, workers)
  count = prod (common_shape (call));
  lot = 1;
  if (call.ChunksPerProc > 0)
    lot = max (1, ceil (count / (workers * call.ChunksPerProc)));
  end
  [mapper, fun, handler, inputs] = deal (call.mapper, call.fun, call.ErrorHandler, call.inputs);
  ## An input of one element goes with every element of the others, so it is sent once, with the function.
  varies = cellfun ("numel", inputs) != 1;
  constants = inputs;
  constants(varies) = {[]};
  job.work = @(task) map_lot (mapper, fun, handler, wanted, constants, varies, task);
  job.tasks = ceil (count / lot);
  job.task = @(k) cut (inputs(varies), (k - 1) * lot, min (k * lot, count));
  job.show_progress = call.VerboseLevel > 0;
  if (! isempty (call.CumFunc))
    job.initial = {};
    job.fold = @(totals, results) accumulate (call.CumFunc, totals, results);
  end
end

## A task is the number of elements before it, and then its part of each input.
function task = cut (inputs, before, last)
  task = [{before}, inputs];
  for i = 1:numel (inputs)
    task{i + 1} = inputs{i}(before + 1:last);
  end
end

function totals = accumulate (combine, totals, results)
  for row = results'
    if (isempty (totals))
      totals = row';
    else
      totals = cellfun (combine, totals, row', "UniformOutput", false);
    end
  end
end

function shape = common_shape (call)
  if (! (is_function_handle (call.fun) || ischar (call.fun)))
    error ("MPI:argument", "mpi_%s: FUN must be a function handle or a name, but it is a %s", call.mapper, class (call.fun));
  end
  shape = [1, 1];
  for i = 1:numel (call.inputs)
    input = call.inputs{i};
    if (strcmp (call.mapper, "cellfun") && ! iscell (input))
      error ("MPI:argument", "mpi_cellfun: input %d must be a cell, but it is a %s", i, class (input));
    elseif (prod (shape) == 1)
      shape = size (input);
    elseif (numel (input) != 1 && ! isequal (size (input), shape))
      error ("MPI:argument", "mpi_%s: the inputs must have the same size, but input %d is %s and not %s",
             call.mapper, i, mat2str (size (input)), mat2str (shape));
    end
  end
end
