/* A test of an offloaded routine. With an argument, it expects the card to be out of memory. */
#include <offload.h>
#include <stdio.h>

#define LENGTH 1000

static _Offload_result saxpy(float a, float *x, float *y)
{
    _Offload_status outcome;

    OFFLOAD_STATUS_INIT(outcome);
#pragma offload target(mic) in(x : length(LENGTH)) inout(y : length(LENGTH)) status(outcome)
    for (int i = 0; i < LENGTH; i++) {
        y[i] += a * x[i];
    }
    return outcome.result;
}

int main(int argc, char **argv)
{
    float x[LENGTH];
    float y[LENGTH];

    for (int i = 0; i < LENGTH; i++) {
        x[i] = i;
        y[i] = 1;
    }
    _Offload_result result = saxpy(2, x, y);

    printf("status %d, y[10] = %g\n", result, y[10]);
    if (argc > 1) {
        return result != OFFLOAD_OUT_OF_MEMORY || y[10] != 1;
    }
    return result != OFFLOAD_SUCCESS || y[10] != 21;
}
