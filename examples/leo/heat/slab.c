/* SPDX-License-Identifier: MIT */
/* One card's share of the plate, which stays on that card from the first step to the last. */
#include "heat.h"

#ifdef __INTEL_OFFLOAD
#include <offload.h>
#endif

#define CARD target(mic : slab->card)

/* Counted on whichever side runs the steps. */
ONMIC static int steps_run;

static double *new_grid(int cells)
{
    double *grid = (double *)_mm_malloc(cells * sizeof(double), 64);

    if (grid == NULL) {
        perror("_mm_malloc");
        exit(1);
    }
    return memset(grid, 0, cells * sizeof(double));
}

void slab_open(struct slab *slab, int card, int first_row, int rows, source_fn shape)
{
    int cells = (rows + 2) * width;
    double *even = slab->grid[0] = new_grid(cells);
    double *odd = slab->grid[1] = new_grid(cells);
    double *source = slab->source = new_grid(cells);

    slab->card = card;
    slab->first_row = first_row;
    slab->rows = rows;
#pragma offload_transfer target(MIC : card) in(physics, width)
#pragma offload_transfer target(MIC : card), in(even, odd : length(cells) align(64) ALLOC)

    /* The source term is made on the card, and never crosses the bus. */
#pragma offload CARD nocopy(source : length(cells) ALLOC)
    fill_source(source, first_row, rows, shape);
}

/* Returns at once. Only the two rows that the neighbours need come back. */
void slab_start_step(struct slab *slab, int step)
{
    double *from = slab->grid[step % 2];
    double *to = slab->grid[1 - step % 2];
    double *source = slab->source;
    double *change = &slab->change;
    int rows = slab->rows;

    /* clang-format off */
#pragma offload CARD in(rows) in(from, to, source : length(0) REUSE) \
    out(change : length(1)) nocopy(steps_run) signal(slab)
    {
        *change = sweep(from, to, source, 1, rows);
        steps_run++;
    }
#pragma offload_transfer CARD out(to[width : width] : REUSE) wait(slab) signal(&slab->rows)
#pragma offload_transfer CARD out(to[rows * width : width] : REUSE) signal(slab->grid)
    /* clang-format on */
}

void slab_finish_step(struct slab *slab)
{
#pragma offload_wait CARD wait(&slab->rows, slab->grid)
}

/* `values` is a row of a neighbour's grid, of which this card has no copy. */
void slab_set_halo(struct slab *slab, int step, int row, double *values)
{
    double *grid = slab->grid[step % 2];

#ifdef __INTEL_OFFLOAD
#pragma offload_transfer CARD in(values[0 : width] : into(grid[row * width : width]) REUSE)
#else
    memcpy(grid + row * width, values, width * sizeof(double));
#endif
}

void slab_add_bins(struct slab *slab, int step, double top, int *total)
{
    double *grid = slab->grid[step % 2];
    int cells = slab->rows * width;
    int bins[BINS], i;

#pragma offload CARD in(grid : length(0) REUSE) out(bins)
    count_bins(grid + width, cells, top, bins);
    for (i = 0; i < BINS; i++) {
        total[i] += bins[i];
    }
}

void slab_close(struct slab *slab, int step, double *plate)
{
    double *last = slab->grid[step % 2];
    double *other = slab->grid[1 - step % 2];
    double *source = slab->source;
    int cells = (slab->rows + 2) * width;

#pragma offload_transfer CARD nocopy(other, source : length(cells) FREE)
#pragma offload CARD out(last : length(cells) FREE) nocopy(steps_run)
    {
#ifdef __MIC__
        fprintf(stderr, "card %d ran %d steps\n", _Offload_get_device_number(), steps_run);
        fflush(0);
#endif
    }
    memcpy(plate + slab->first_row * width, last + width, slab->rows * width * sizeof(double));
    _mm_free(last);
    _mm_free(other);
    _mm_free(source);
}
