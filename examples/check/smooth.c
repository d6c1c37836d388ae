/* SPDX-License-Identifier: MIT */
/*
 * Two mapping bugs that running on the host hides, and that give a wrong answer on any device.
 *
 *     mic-cc -fopenmp smooth.c -o smooth && MICSIM_CHECK=1 ./smooth
 */
#include <stdio.h>

#define N 1000

double weight = 1;
#pragma omp declare target to(weight)

int main(void)
{
    double rough[N], smooth[N] = {0};

    for (int i = 0; i < N; i++) {
        rough[i] = i % 7;
    }
    weight = 0.5; /* it needs `#pragma omp target update to(weight)` */

#pragma omp target map(to: rough, smooth) /* `smooth` needs `tofrom` */
    for (int i = 1; i < N - 1; i++) {
        smooth[i] = weight * (rough[i - 1] + rough[i + 1]);
    }
    printf("smooth[3] is %g, and should be 3\n", smooth[3]);
    return 0;
}
