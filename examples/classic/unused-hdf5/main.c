/* SPDX-License-Identifier: MIT */
#include <stdio.h>

__attribute__((target(mic))) double square(double x);
int save(const char *path, const double *values, int count);

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "squares.h5";
    double squares[100];

#pragma offload target(mic) out(squares)
    for (int i = 0; i < 100; i++) {
        squares[i] = square(i);
    }
    if (save(path, squares, 100) < 0) {
        return 1;
    }
    printf("saved squares up to %.0f\n", squares[99]);
    return 0;
}
