/* SPDX-License-Identifier: MIT */
/* A library for both sides. Its old release reads a host file as soon as it is loaded. */
#include <stdio.h>
#include <stdlib.h>

static double metres_per_foot = 0.3048;

#ifdef TABLE
__attribute__((constructor)) static void read_table(void)
{
    FILE *table = fopen(TABLE, "r");

    if (!table || fscanf(table, "%lf", &metres_per_foot) != 1) {
        abort();
    }
    fclose(table);
}
#endif

double metres(double feet)
{
    return feet * metres_per_foot;
}
