"""Passes Python objects and buffers through mpi4py, and prints each rank's number."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
assert MPI.Get_library_version().startswith("Tally MPI")

left = (rank - 1) % size
assert world.sendrecv({"from": rank}, dest=(rank + 1) % size, source=left) == {"from": left}
assert world.allgather("x" * rank) == ["x" * other for other in range(size)]

values = array("d", [rank] * 1000)
world.Allreduce(MPI.IN_PLACE, values, op=MPI.MAX)
assert set(values) == {size - 1}

try:
    world.Send(values, dest=size)
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RANK
    print(rank)
