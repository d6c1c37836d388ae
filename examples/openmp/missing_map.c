/* SPDX-License-Identifier: MIT */
/*
 * The region needs map(values[0:n]). Built with `gcc -fopenmp` it falls back to the host and
 * passes. Built with `mic-cc -fopenmp` it fails, as it would on a GPU, and says why.
 */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 100;
    double *values = malloc(n * sizeof(*values));

#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) {
        values[i] = 0.5 * i;
    }
    printf("%g\n", values[n - 1]);
    free(values);
    return 0;
}
