/* SPDX-License-Identifier: MIT */
/* A _Cilk_offload call that changes one byte in some pages of a shared block. */
#include <offload.h>

#include "timing.h"

static _Cilk_shared char *_Cilk_shared block;

_Cilk_shared static void change_pages(size_t page_count, size_t block_bytes)
{
    for (size_t i = 0; i < page_count; i++) {
        block[i * (block_bytes / page_count)]++;
    }
}

static void allocate_block(void)
{
    block = memset(_Offload_shared_malloc(bytes), 1, bytes);
}

static void change_1_page(void)
{
    _Cilk_offload change_pages(1, bytes);
}

static void change_1000_pages(void)
{
    _Cilk_offload change_pages(1000, bytes);
}

int main(int argc, char **argv)
{
    static const struct bench_case cases[] = {{"1", allocate_block, change_1_page},
                                              {"1000", allocate_block, change_1000_pages},
                                              {NULL, NULL, NULL}};

    return bench_main(argc, argv, cases);
}
