/* A classic mistake: the struct goes to the card, and the array that it points to does not. */
#include <stdio.h>
#include <stdlib.h>

struct vector {
    long size;
    double *data;
};

__attribute__((target(mic))) static double total(const struct vector *v)
{
    double sum = 0;

    for (long i = 0; i < v->size; i++) {
        sum += v->data[i];
    }
    return sum;
}

int main(void)
{
    struct vector v = {100, calloc(100, sizeof(double))};
    double sum;

#pragma offload target(mic) in(v) out(sum)
    {
        printf("adding up %ld numbers\n", v.size);
        sum = total(&v);
    }
    printf("the sum is %g\n", sum);
    free(v.data);
    return 0;
}
