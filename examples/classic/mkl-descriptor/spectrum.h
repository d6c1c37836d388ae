/* SPDX-License-Identifier: MIT */
#pragma offload_attribute(push, target(mic))
#include <mkl_dfti.h>
#pragma offload_attribute(pop)

class Spectrum
{
  public:
    explicit Spectrum(MKL_LONG length);

    /* Transforms interleaved complex numbers in place, on the card. Returns MKL's status. */
    MKL_LONG transform(double *signal);

    /* Only the host has this: see print.cpp. */
    void print_peak(const double *signal) const;

  private:
    MKL_LONG length;
};
