/* SPDX-License-Identifier: MIT */
/* The force laws, in a shared library of their own. */
#include "forces.h"

#pragma offload_attribute(push, target(mic))
#include <stdexcept>
#include <string>

double Law::softening = 1;

namespace
{
class Gravity : public Law
{
    double strength(double distance2) const
    {
        double soft = distance2 + softening * softening;

        return 1 / (soft * std::sqrt(soft));
    }
};

class Spring : public Law
{
    double strength(double distance2) const
    {
        return std::min(1.0, softening / (distance2 + softening));
    }
};
} // namespace

Law *Law::create(const char *name)
{
    if (std::string(name) == "gravity") {
        return new Gravity;
    }
    if (std::string(name) == "spring") {
        return new Spring;
    }
    throw std::invalid_argument(name);
}
#pragma offload_attribute(pop)
