/* SPDX-License-Identifier: MIT */
#include <stdio.h>

__attribute__((target(mic))) double metres(double feet);

int main(void)
{
    double height = 100;

#pragma offload target(mic)
    height = metres(height);
    printf("%.2f metres\n", height);
    return 0;
}
