/* SPDX-License-Identifier: MIT */
/* Output, which only the host does. This file has no offload region. */
#include <hdf5.h>

int save(const char *path, const double *values, int count)
{
    int status = -1;

#if !defined(GUARDED) || !defined(__MIC__)
    hsize_t length = count;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(1, &length, NULL);
    hid_t set = H5Dcreate2(file, "squares", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT,
                           H5P_DEFAULT);

    status = H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(set);
    H5Sclose(space);
    H5Pclose(access);
    status |= H5Fclose(file);
#endif
    return status;
}
