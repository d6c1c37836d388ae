/* SPDX-License-Identifier: MIT */
#include <list>
#include <vector>

int sum_squares(const int *values, int count);
int sum_rows(const std::list<std::vector<int>> &rows);
