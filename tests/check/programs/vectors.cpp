/* SPDX-License-Identifier: MIT */
/* C++ forms. A test finds a line by the label in its comment. */
#include <vector>

#include "cases.h"

struct Grid {
    std::vector<double> cells = std::vector<double>(N, 1.0);

    void clear()
    {
        double *data = cells.data();

#pragma omp target map(to: data[0:N]) /* member map */
        for (int i = 0; i < N; i++) {
            data[i] = 0;
        }
    }
};

static void to_for_tofrom()
{
    Grid grid;

    grid.clear();
    printf("%g\n", grid.cells[500]); /* cell read */
}

static void correct()
{
    for (int i = 0; i < 3; i++) {
        Grid grid;

        values = make_values(N);
        printf("%g\n", sum(grid.cells.data(), N) + sum(values, N));
        grid.clear();
    }
}

int main(int argc, char **argv)
{
    CASE(to_for_tofrom)
    CASE(correct)
    return 2;
}
