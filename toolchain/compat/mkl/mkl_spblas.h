/* SPDX-License-Identifier: MIT */
#error "mkl_spblas.h needs Intel's oneMKL: install it and set MKLROOT"
