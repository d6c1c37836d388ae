/* SPDX-License-Identifier: MIT */
#include "../../openmp/programs/cases.h"

#define N 1000

static double *values;

static double sum(const double *data, int count)
{
    double total = 0;

    for (int i = 0; i < count; i++) {
        total += data[i]; /* sum */
    }
    return total;
}

static double *make_values(int count)
{
    double *data = (double *)malloc(count * sizeof(*data));

    for (int i = 0; i < count; i++) {
        data[i] = i;
    }
    return data;
}
