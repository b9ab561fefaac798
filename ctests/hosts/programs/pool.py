"""pool.py WORKERS: mpi4py's process pool, which spawns its workers unless mpi4py.futures is the main module."""

import sys

from mpi4py import MPI
from mpi4py.futures import MPIPoolExecutor


def square(number):
    return number * number


if __name__ == "__main__":
    with MPIPoolExecutor(int(sys.argv[1])) as pool:
        print("pool sum", sum(pool.map(square, range(1000))), "on", MPI.Get_processor_name())
