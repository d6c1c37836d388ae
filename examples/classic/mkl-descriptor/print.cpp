/* SPDX-License-Identifier: MIT */
#include <cmath>
#include <cstdio>

#include "spectrum.h"

void Spectrum::print_peak(const double *signal) const
{
    for (MKL_LONG bin = 0; bin < length; bin++) {
        double height = std::hypot(signal[2 * bin], signal[2 * bin + 1]);

        if (height > 1e-9) {
            std::printf("peak of %.3f in bin %ld\n", height, (long)bin);
        }
    }
}
