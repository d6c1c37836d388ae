/* SPDX-License-Identifier: MIT */
/* Heat spreads over a plate, whose rows are shared among the cards. */
#include <unistd.h>

#ifdef __INTEL_OFFLOAD
#include <offload.h>
#endif

#include "heat.h"

static struct slab slabs[MAX_CARDS];
static int cards = 1;
static int height = 96;
static int steps = 40;
static source_fn shape = source_spots;

static void read_options(int argc, char **argv)
{
    int option;

    width = 128;
    while ((option = getopt(argc, argv, "r:s:w")) != -1) {
        if (option == 'r' && atoi(optarg) >= MAX_CARDS) {
            height = atoi(optarg);
        } else if (option == 's' && atoi(optarg) > 0) {
            steps = atoi(optarg);
        } else if (option == 'w') {
            shape = source_wave;
        } else {
            fprintf(stderr, "usage: %s [-r ROWS] [-s STEPS] [-w]\n", argv[0]);
            exit(2);
        }
    }
}

/* Starting a card takes a while, so do it before the clock runs. */
static void warm_up(void)
{
    int card;

#ifdef __INTEL_OFFLOAD
    cards = _Offload_number_of_devices();
    cards = cards < 1 ? 1 : cards > MAX_CARDS ? MAX_CARDS : cards;
#endif
#pragma omp parallel for num_threads(cards)
    for (card = 0; card < cards; card++) {
#pragma offload target(mic : card)
        {
            kmp_set_defaults("KMP_AFFINITY=balanced");
        }
    }
}

static void exchange_halos(int step)
{
    int card;

    for (card = 1; card < cards; card++) {
        struct slab *above = &slabs[card - 1], *below = &slabs[card];

        slab_set_halo(below, step, 0, above->grid[step % 2] + above->rows * width);
        slab_set_halo(above, step, above->rows + 1, below->grid[step % 2] + width);
    }
}

static double advance(int step)
{
    double change = 0;
    int card;

    for (card = 0; card < cards; card++) {
        slab_start_step(&slabs[card], step);
    }
    for (card = 0; card < cards; card++) {
        slab_finish_step(&slabs[card]);
        change = fmax(change, slabs[card].change);
    }
    exchange_halos(step + 1);
    return change;
}

static void print_totals(double *plate)
{
    int cells = height * width, i;
    double heat = 0, hottest = 0;

#pragma offload target(mic) if (cells > 1000) in(plate : length(cells))
#pragma omp parallel for reduction(+ : heat) reduction(max : hottest)
    for (i = 0; i < cells; i++) {
        heat += plate[i];
        hottest = plate[i] > hottest ? plate[i] : hottest;
    }
    printf("heat %.6f, hottest %.6f\n", heat, hottest);
}

int main(int argc, char **argv)
{
    int bins[BINS] = {0}, card, step, i;
    double *plate, start;

    read_options(argc, argv);
    physics.diffusion = 0.2;
    physics.cooling = 0.01;
    plate = (double *)malloc(sizeof(double) * height * width);
    warm_up();
    start = omp_get_wtime();
    for (card = 0; card < cards; card++) {
        int first = card * height / cards;

        slab_open(&slabs[card], card, first, (card + 1) * height / cards - first, shape);
    }
    for (step = 0; step < steps; step++) {
        double change = advance(step);

        if (step % 10 == 9) {
            printf("step %3d: change %.6f\n", step + 1, change);
        }
    }
    for (card = 0; card < cards; card++) {
        slab_add_bins(&slabs[card], steps, 8.0, bins);
        slab_close(&slabs[card], steps, plate);
    }
    for (i = 0; i < BINS; i++) {
        printf("%d%c", bins[i], i < BINS - 1 ? ' ' : '\n');
    }
    print_totals(plate);
    fprintf(stderr, "%.3f seconds\n", omp_get_wtime() - start);
    free(plate);
    return 0;
}
