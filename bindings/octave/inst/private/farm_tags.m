## What the messages between a master and its workers hold.

function tags = farm_tags ()
  tags = struct ("work", 0, "task", 1, "stop", 2, "outcome", 3, "failure", 4);
end
