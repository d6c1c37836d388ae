/* SPDX-License-Identifier: MIT */
#include <cmath>
#include <vector>

#include "spectrum.h"

Spectrum::Spectrum(MKL_LONG length) : length(length)
{
}

MKL_LONG Spectrum::transform(double *signal)
{
    /* The handle is a pointer. Clauses would send what it points to, so it travels in a struct. */
    struct {
        DFTI_DESCRIPTOR_HANDLE handle;
        MKL_LONG length;
    } plan = {NULL, length};
    MKL_LONG status = 0;

#ifndef FIXED
    status = DftiCreateDescriptor(&plan.handle, DFTI_DOUBLE, DFTI_COMPLEX, 1, plan.length);
#endif
#pragma offload target(mic) in(plan) inout(signal : length(2 * plan.length))
    {
#ifdef FIXED
        status = DftiCreateDescriptor(&plan.handle, DFTI_DOUBLE, DFTI_COMPLEX, 1, plan.length);
#endif
        status |= DftiSetValue(plan.handle, DFTI_FORWARD_SCALE, 1.0 / plan.length);
        status |= DftiCommitDescriptor(plan.handle);
        status |= DftiComputeForward(plan.handle, signal);
        status |= DftiFreeDescriptor(&plan.handle);
    }
    return status;
}

int main()
{
    const int length = 64;
    std::vector<double> signal(2 * length);
    Spectrum spectrum(length);

    for (int i = 0; i < length; i++) {
        signal[2 * i] = std::cos(2 * M_PI * 5 * i / length);
        signal[2 * i + 1] = std::sin(2 * M_PI * 5 * i / length);
    }
    if (spectrum.transform(signal.data()) != 0) {
        return 1;
    }
    spectrum.print_peak(signal.data());
}
