"""Passes a buffer and an object around a ring. Rank 0 prints the size of the pickled object."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.Get_rank(), world.Get_size()
after, before = (rank + 1) % ranks, (rank - 1) % ranks

room = array("d", [0] * 1000)
for _ in range(5):
    request = world.Irecv(room, MPI.ANY_SOURCE, tag=0)
    world.Send(array("d", [rank] * (100 + rank)), after)
    request.Wait()
assert room[0] == before
world.Allreduce(MPI.IN_PLACE, room)

letter = {"text": "x" * 50}
world.send(letter, after, tag=1)
assert world.recv(source=before, tag=1) == letter
if rank == 0:
    print(len(MPI.pickle.dumps(letter)))
