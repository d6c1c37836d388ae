/* SPDX-License-Identifier: MIT */
#include <cstdio>

#include "rows.h"

int main()
{
    std::list<std::vector<int>> rows = {{1, 2, 3}, {4, 5}};

    std::printf("squares %d\n", sum_squares(rows.front().data(), 3));
    std::printf("rows %d\n", sum_rows(rows));
}
