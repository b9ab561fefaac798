/* apps NAME: says which application of the job this rank belongs to. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, size, *number, known, siblings;
    MPI_Comm same_app;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &number, &known);
    MPI_Comm_split(MPI_COMM_WORLD, argv[1][0], 0, &same_app);
    MPI_Comm_size(same_app, &siblings);
    printf("apps %d/%d name=%s number=%d siblings=%d\n", rank, size, argv[1], known ? *number : -1, siblings);
    MPI_Comm_free(&same_app);
    MPI_Finalize();
    return 0;
}
