## Solves Poisson's equation on an n by n grid by conjugate gradients: mpiexec -n 4 octave-cli conjugate_gradient.m 300
## Each rank has a strip of the grid's columns.

pkg load mpi

## Applies the five-point Laplacian. The edge columns travel while the strip's own part is computed.
function y = laplacian (x, left, right, comm)
  requests = [MPI_Irecv(left, 0, comm), MPI_Irecv(right, 0, comm), ...
              MPI_Isend(x(:, 1), left, 0, comm), MPI_Isend(x(:, end), right, 0, comm)];
  y = conv2 (x, [0, -1, 0; -1, 4, -1; 0, -1, 0], "same");
  [from_left, from_right] = MPI_Waitall (requests){1:2};
  if (left != MPI_PROC_NULL)
    y(:, 1) -= from_left;
  end
  if (right != MPI_PROC_NULL)
    y(:, end) -= from_right;
  end
end

function [x, steps] = solve (apply, b, tolerance, comm)
  inner = @(u, v) MPI_Allreduce (u(:)' * v(:), "sum", comm);
  x = zeros (size (b));
  residual = direction = b;
  squared = inner (residual, residual);
  goal = tolerance ^ 2 * squared;
  steps = 0;
  while (squared > goal)
    image = apply (direction);
    alpha = squared / inner (direction, image);
    x += alpha * direction;
    residual -= alpha * image;
    [previous, squared] = deal (squared, inner (residual, residual));
    direction = residual + squared / previous * direction;
    steps++;
  end
end

MPI_Init ();
comm = MPI_COMM_WORLD;
rank = MPI_Comm_rank (comm);
ranks = MPI_Comm_size (comm);
n = max (ranks, str2double ([argv(); {"300"}]{1}));

mine = fix (n * rank / ranks) + 1:fix (n * (rank + 1) / ranks);
left = merge (rank > 0, rank - 1, MPI_PROC_NULL);
right = merge (rank < ranks - 1, rank + 1, MPI_PROC_NULL);
apply = @(x) laplacian (x, left, right, comm);

## Make the right-hand side from a known solution, to measure the error against.
truth = sin ((1:n)' * mine / n);
start = MPI_Wtime ();
[x, steps] = solve (apply, apply (truth), 1e-10, comm);
worst = MPI_Reduce (max (abs (x(:) - truth(:))), "max", 0, comm);

if (rank == 0)
  printf ("%d unknowns on %d ranks: %d steps in %.2f s, largest error %.1e\n", n ^ 2, ranks, steps, MPI_Wtime () - start, worst);
end
MPI_Finalize ();
