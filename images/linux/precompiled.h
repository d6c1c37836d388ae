/* SPDX-License-Identifier: GPL-2.0-only */
/* The headers that most of the kernel's sources include, directly or not. */
#include <linux/kconfig.h>
#include <linux/compiler_types.h>

#include <linux/cpu.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/pagemap.h>
#include <linux/security.h>
#include <linux/swap.h>
#include <linux/syscalls.h>
