/* SPDX-License-Identifier: MIT */
/* Each loop in Knights Corner's intrinsics, as the case NAME, and in AVX2's, as NAME-avx2. */
#include <immintrin.h>

#include "timing.h"

#define COUNT 2048
#define REPEAT_COUNT 2000

#pragma offload_attribute(push, target(mic))
static float a[COUNT + 32] __attribute__((aligned(64))), b[COUNT + 32] __attribute__((aligned(64))),
    c[COUNT + 32] __attribute__((aligned(64)));
static int indices[COUNT] __attribute__((aligned(64)));
#pragma offload_attribute(pop)

/* Define the step `name`, which executes the statements for each `i` in steps of `lanes`. */
#ifdef __MIC__
#define LOOP_BODY(...) __VA_ARGS__
#else
#define LOOP_BODY(...)
#endif
#define DEFINE_STEP(name, lanes, ...) \
    __attribute__((target(mic), noipa)) static void name##_loop(void) \
    { \
        for (int i = 0; i < COUNT; i += (lanes)) { \
            LOOP_BODY(__VA_ARGS__) \
        } \
    } \
    static void name(void) \
    { \
        _Pragma("offload target(mic : 0)") for (int repeat = 0; repeat < REPEAT_COUNT; repeat++) \
        { \
            name##_loop(); \
        } \
    }

#define LOAD_16(array) _mm512_load_ps((array) + i)
#define LOAD_8(array) _mm256_load_ps((array) + i)
#define UNPACK_16(address) \
    _mm512_loadunpackhi_ps(_mm512_loadunpacklo_ps(_mm512_undefined_ps(), address), (address) + 16)

/* clang-format off */
DEFINE_STEP(multiply_add, 16,
    _mm512_store_ps(c + i, _mm512_fmadd_ps(_mm512_set1_ps(0.5f), LOAD_16(a), LOAD_16(b)));)
DEFINE_STEP(multiply_add_avx2, 8,
    _mm256_store_ps(c + i, _mm256_fmadd_ps(_mm256_set1_ps(0.5f), LOAD_8(a), LOAD_8(b)));)

DEFINE_STEP(gather, 16,
    _mm512_store_ps(c + i, _mm512_i32gather_ps(_mm512_load_epi32(indices + i), a, 4));)
DEFINE_STEP(gather_avx2, 8,
    _mm256_store_ps(c + i, _mm256_i32gather_ps(a, _mm256_load_si256((void *)(indices + i)), 4));)

DEFINE_STEP(add_neighbors, 16,
    __m512 sum = _mm512_add_ps(LOAD_16(a), UNPACK_16(a + i + 1));
    _mm512_store_ps(c + i, _mm512_add_ps(sum, UNPACK_16(a + i + 2)));)
DEFINE_STEP(add_neighbors_avx2, 8,
    __m256 sum = _mm256_add_ps(LOAD_8(a), _mm256_loadu_ps(a + i + 1));
    _mm256_store_ps(c + i, _mm256_add_ps(sum, _mm256_loadu_ps(a + i + 2)));)

DEFINE_STEP(add_masked, 16,
    __m512 x = LOAD_16(a), y = LOAD_16(b);
    _mm512_store_ps(c + i, _mm512_mask_add_ps(x, _mm512_cmplt_ps_mask(x, y), x, y));)
DEFINE_STEP(add_masked_avx2, 8,
    __m256 x = LOAD_8(a), y = LOAD_8(b);
    _mm256_store_ps(c + i, _mm256_blendv_ps(x, _mm256_add_ps(x, y), _mm256_cmp_ps(x, y, _CMP_LT_OS)));)

DEFINE_STEP(store_unaligned, 16,
    __m512 sum = _mm512_add_ps(LOAD_16(a), LOAD_16(b));
    _mm512_packstorelo_ps(c + i + 3, sum);
    _mm512_packstorehi_ps(c + i + 19, sum);)
DEFINE_STEP(store_unaligned_avx2, 8,
    _mm256_storeu_ps(c + i + 3, _mm256_add_ps(LOAD_8(a), LOAD_8(b)));)
/* clang-format on */

static void fill_arrays(void)
{
#pragma offload target(mic : 0) nocopy(a, b, indices)
    for (int i = 0; i < COUNT; i++) {
        a[i] = (float)(i % 7);
        b[i] = (float)(i % 5);
        indices[i] = i * 37 % COUNT;
    }
}

int main(int argc, char **argv)
{
    static const struct bench_case cases[] = {
        {"fmadd", fill_arrays, multiply_add},
        {"fmadd-avx2", fill_arrays, multiply_add_avx2},
        {"gather", fill_arrays, gather},
        {"gather-avx2", fill_arrays, gather_avx2},
        {"loadunpack", fill_arrays, add_neighbors},
        {"loadunpack-avx2", fill_arrays, add_neighbors_avx2},
        {"mask", fill_arrays, add_masked},
        {"mask-avx2", fill_arrays, add_masked_avx2},
        {"packstore", fill_arrays, store_unaligned},
        {"packstore-avx2", fill_arrays, store_unaligned_avx2},
        {NULL, NULL, NULL},
    };

    return bench_main(argc, argv, cases);
}
