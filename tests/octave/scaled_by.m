## Handles that need a subfunction of this file.

function [direct, wrapped] = scaled_by (factor)
  direct = @twice;
  wrapped = @(x) factor * twice (x);
end

function y = twice (x)
  y = 2 * x;
end
