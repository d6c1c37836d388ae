/* SPDX-License-Identifier: MIT */
/* A kernel with no mark of its own, which is why the makefile has the flag. */
double square(double x)
{
    return x * x;
}
