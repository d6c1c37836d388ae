/* SPDX-License-Identifier: MIT */
#ifndef HEAT_H
#define HEAT_H

#define MAX_CARDS 4
#define BINS 8

#define ONMIC __attribute__((target(mic)))
#define ALLOC alloc_if(1) free_if(0)
#define REUSE alloc_if(0) free_if(0)
#define FREE alloc_if(0) free_if(1)

#pragma offload_attribute(push, target(mic))
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct physics {
    double diffusion;
    double cooling;
};

extern struct physics physics;
extern int width;

typedef double (*source_fn)(int row, int column);

double source_spots(int row, int column);
double source_wave(int row, int column);
void fill_source(double *source, int first_row, int rows, source_fn shape);
double sweep(const double *restrict from, double *restrict to, const double *restrict source,
             int first, int last);
void count_bins(const double *grid, int cells, double top, int bins[BINS]);
#pragma offload_attribute(pop)

/* The rows that one card owns. Each grid has a halo row above and below them. */
struct slab {
    int card;
    int first_row, rows;
    double *grid[2];
    double *source;
    double change;
};

void slab_open(struct slab *slab, int card, int first_row, int rows, source_fn shape);
void slab_start_step(struct slab *slab, int step);
void slab_finish_step(struct slab *slab);
void slab_set_halo(struct slab *slab, int step, int row, double *values);
void slab_add_bins(struct slab *slab, int step, double top, int *total);
void slab_close(struct slab *slab, int step, double *plate);

#endif
