/* Each rank writes one column of a dataset collectively, and reads the whole of it back. */
#include <hdf5.h>

#include "check.h"

enum { rows = 1000, most_ranks = 8 };

static void columns(void) {
    static int column[rows], whole[rows * most_ranks];
    const hsize_t rank = world_rank(), size = world_size();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    CHECK(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL) >= 0);
    CHECK(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE) >= 0);

    hid_t file = H5Fcreate("columns.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){rows, size}, NULL), memory = H5Screate_simple(1, (hsize_t[]){rows}, NULL);
    hid_t data = H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (int row = 0; row < rows; row++)
        column[row] = row * size + rank;
    CHECK(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, rank}, NULL, (hsize_t[]){rows, 1}, NULL) >= 0);
    CHECK(H5Dwrite(data, H5T_NATIVE_INT, memory, space, transfer, column) >= 0);
    CHECK(H5Dclose(data) >= 0 && H5Fclose(file) >= 0);

    file = H5Fopen("columns.h5", H5F_ACC_RDONLY, access);
    data = H5Dopen2(file, "data", H5P_DEFAULT);
    CHECK(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transfer, whole) >= 0);
    for (hsize_t i = 0; i < rows * size; i++)
        CHECK_EQ(whole[i], i);
    CHECK(H5Dclose(data) >= 0 && H5Fclose(file) >= 0 && H5Pclose(access) >= 0);
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {CASE(columns)};
    return RUN_CASES(argc, argv, cases);
}
