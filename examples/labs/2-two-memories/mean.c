#include <stdio.h>

struct series {
    int count;
    double *values;
};

int main(void)
{
    double readings[] = {1, 2, 3, 6};
    struct series s = {4, readings};
    double sum = 0;

#ifndef FIXED
#pragma offload target(mic) in(s)
    for (int i = 0; i < s.count; i++) {
        sum += s.values[i];
    }
#else
    int count = s.count;
    double *values = s.values;

#pragma offload target(mic) in(values : length(count))
    for (int i = 0; i < count; i++) {
        sum += values[i];
    }
#endif
    printf("mean = %g\n", sum / s.count);
    return 0;
}
