/* SPDX-License-Identifier: MIT */
#error "mkl_dfti.h needs Intel's oneMKL: install it and set MKLROOT"
