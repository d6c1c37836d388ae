/* SPDX-License-Identifier: MIT */
#include "rows.h"

int sum_squares(const int *values, int count)
{
    int sum = 0;

#pragma offload target(mic) in(values : length(count))
    for (int i = 0; i < count; i++) {
        sum += values[i] * values[i];
    }
    return sum;
}

#ifdef PLAIN_PARAMETERS
static int add_row(int sum, const int *values, int count)
{
#pragma offload target(mic) in(values : length(count))
    for (int i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum;
}
#endif

int sum_rows(const std::list<std::vector<int>> &rows)
{
    int sum = 0;

    for (const std::vector<int> &row : rows) {
        const int *values = row.data();
        int count = row.size();

#ifdef PLAIN_PARAMETERS
        sum = add_row(sum, values, count);
#else
#pragma offload target(mic) in(values : length(count))
        for (int i = 0; i < count; i++) {
            sum += values[i];
        }
#endif
    }
    return sum;
}
