## Splits the arguments of mpi_cellfun or mpi_arrayfun. The function and the inputs are not checked here, since
## only the master's count.

function call = parse_map_arguments (mapper, args)
  name = ["mpi_" mapper];
  call = struct ("UniformOutput", true, "ErrorHandler", [], "ChunksPerProc", 0, "CumFunc", [],
                 "VerboseLevel", writes_to_terminal (), "Comm", __mpi_world__ ());
  options = fieldnames (call);
  call.mapper = mapper;
  call.workers = Inf;
  if (numel (args) > 2 && isnumeric (args{1}) && ! isempty (args{1}))
    call.workers = args{1};
    args(1) = [];
    require (isscalar (call.workers) && call.workers >= 1 && call.workers == fix (call.workers),
             name, "WORKERS must be a whole number, 1 or more");
  end
  if (numel (args) < 2)
    print_usage (name);
  end

  while (numel (args) > 3 && ischar (args{end - 1}))
    given = args{end - 1};
    known = strncmpi (given, options, max (2, numel (given)));
    require (nnz (known) == 1, name, sprintf ('the option "%s" is none of %s', given, strjoin (options, ", ")));
    call.(options{known}) = args{end};
    args(end - 1:end) = [];
  end
  call.fun = args{1};
  call.inputs = args(2:end);

  for option = {"UniformOutput", "ChunksPerProc", "VerboseLevel"}
    value = call.(option{1});
    require (isscalar (value) && isreal (value) && ! ischar (value) && value >= 0 && value < Inf,
             name, [option{1} " must be one number, 0 or more"]);
  end
  for option = {"ErrorHandler", "CumFunc"}
    value = call.(option{1});
    require (isempty (value) || is_function_handle (value) || ischar (value), name, [option{1} " must be a function"]);
  end
end

function require (condition, name, complaint)
  if (! condition)
    error ("MPI:argument", "%s: %s", name, complaint);
  end
end

function yes = writes_to_terminal ()
  yes = isguirunning () || ! isempty (regexp (readlink ("/proc/self/fd/1"), "^/dev/(pts/|tty)", "once"));
end
