## A worker's part of map_on_ranks. The result has a row for each element and a column for each output.

function results = map_lot (mapper, fun, handler, wanted, inputs, varies, task)
  before = task{1};
  inputs(varies) = task(2:end);
  options = {"UniformOutput", false};
  if (! isempty (handler))
    options(3:4) = {"ErrorHandler", @(failure, varargin) feval(handler, setfield (failure, "index", before + failure.index),
                                                               varargin{:})};
  end
  outputs = {};
  [outputs{1:wanted}] = feval (mapper, fun, inputs{:}, options{:});
  results = {};
  for i = 1:numel (outputs)
    results(:, i) = outputs{i}(:);
  end
end
