## Rank 1 of a job whose rank 0 is tests/programs/beside_octave.c.
addpath (fileparts (mfilename ("fullpath")));
pkg load mpi
MPI_Init ();
comm = MPI_COMM_WORLD;
MPI_Send_array ([1, 2; 3, 4], 0, 1, comm);
assert (MPI_Recv_array ("int32", 0, 2, comm), int32 ([10, 30, 20, 40]));
failure_of (@() MPI_Recv (0, 3, comm), "MPI:not-a-value", "16 bytes");
MPI_Barrier (comm);
MPI_Comm_free (MPI_Comm_dup (comm));
octaves = MPI_Comm_split (comm, 1, 0);
assert (MPI_Comm_size (octaves), 1);
MPI_Comm_free (octaves);
MPI_Finalize ();
