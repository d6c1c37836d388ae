/* SPDX-License-Identifier: MIT */
/* mic-cc -fopenmp saxpy.c -o saxpy && ./saxpy */
#include <omp.h>
#include <stdio.h>

#define N 1000

int main(void)
{
    float x[N], y[N], a = 2;
    int teams = 0, device = -1;

    for (int i = 0; i < N; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
#pragma omp target teams distribute parallel for map(to: x) map(y) map(from: teams, device)
    for (int i = 0; i < N; i++) {
        y[i] += a * x[i];
        if (i == 0) {
            teams = omp_get_num_teams();
            device = omp_get_device_num();
        }
    }
    printf("y[%d] = %g, computed by %d teams on device %d\n", N - 1, y[N - 1], teams, device);
    return 0;
}
