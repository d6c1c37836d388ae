/* SPDX-License-Identifier: MIT */
#error "mkl_vsl.h needs Intel's oneMKL: install it and set MKLROOT"
