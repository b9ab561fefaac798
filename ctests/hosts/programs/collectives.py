"""mpi4py's collectives, sub-communicators and one-sided windows, each checked against its known result."""

import os
import sys

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
everyone = list(range(size))

assert world.bcast("word" if rank == size - 1 else None, root=size - 1) == "word"
assert world.allgather(rank) == everyone
assert world.alltoall([(rank, to) for to in everyone]) == [(source, rank) for source in everyone]
assert world.scatter(everyone if rank == 0 else None) == rank
assert world.scan(rank) == sum(range(rank + 1))

total = np.empty(100_000)
world.Allreduce(np.full(len(total), float(rank)), total)
assert (total == sum(everyone)).all()

half = world.Split(rank % 2, rank)
assert half.allgather(rank) == everyone[rank % 2 :: 2]
bridge = half.Create_intercomm(0, world, 1 - rank % 2)
assert bridge.allgather(rank) == everyone[1 - rank % 2 :: 2]

node = world.Split_type(MPI.COMM_TYPE_SHARED)
names = world.allgather(MPI.Get_processor_name())
assert node.allgather(rank) == [peer for peer in everyone if names[peer] == names[rank]]

window = MPI.Win.Allocate_shared(8, comm=node)
window.Fence()
window.Put(np.array([rank], "i8"), (node.rank + 1) % node.size)
window.Fence()
assert np.frombuffer(window.tomemory(), "i8")[0] == node.allgather(rank)[node.rank - 1]
window.Free()

os.write(sys.stdout.fileno(), f"collectives {rank}/{size} nodes={len(set(names))}\n".encode())
