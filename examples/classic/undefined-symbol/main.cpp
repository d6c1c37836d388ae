/* SPDX-License-Identifier: MIT */
#include <cstdio>

#include "label.h"

#pragma offload_attribute(push, target(mic))

double integrate(int steps)
{
    double area = 0;

    for (int i = 0; i < steps; i++) {
        double x = (i + 0.5) / steps;

        area += 4 / (1 + x * x) / steps;
    }
    return area;
}

#if !defined(FIXED) || !defined(__MIC__)
void report(const Label &title, double value)
{
    Label heading(title);

    std::printf("%s %.4f\n", heading.text, value);
}
#else
void report(const Label &title, double value);
#endif

#pragma offload_attribute(pop)

int main()
{
    double area;

#pragma offload target(mic) out(area)
    area = integrate(1000);
    report(Label("area"), area);
}
