/* SPDX-License-Identifier: MIT */
#include "host-lib/core/profile/content.h"

#define XXH_INLINE_ALL
/* A buffer is seldom in the cache, and the default distance is too short for memory. */
#define XXH_PREFETCH_DIST 1024
#include <xxhash.h>

#include "host-lib/core/host_memory.h"

constexpr size_t SAMPLE_COUNT = 16;
constexpr size_t SAMPLE_BYTES = 32;

struct comparison {
    const struct micsim_profile_buffer *buffer;
    const struct micsim_profile_copy *copy;
    bool is_equal;
};

static void compare_bytes(void *context, bool)
{
    struct comparison *comparison = context;
    const struct micsim_profile_buffer *buffer = comparison->buffer;
    const struct micsim_profile_copy *copy = comparison->copy;

    for (size_t done = 0, step_bytes; (step_bytes = copy->bytes - done) > 0; done += step_bytes) {
        const void *card = micsim_memory_get_span(
            buffer->memory, buffer->offset + copy->offset + done, &step_bytes);

        if (memcmp(card, (const char *)copy->host + done, step_bytes) != 0) {
            return;
        }
    }
    comparison->is_equal = true;
}

bool content_is_equal(const struct micsim_profile_buffer *buffer,
                      const struct micsim_profile_copy *copy)
{
    struct comparison comparison = {buffer, copy, false};

    return !micsim_host_run_copy(copy->host, copy->bytes, MICSIM_HOST_READ, compare_bytes,
                                 &comparison)
                .cause &&
           comparison.is_equal;
}

uint64_t content_hash_buffer(const struct micsim_profile_buffer *buffer)
{
    XXH3_state_t state;

    XXH3_64bits_reset(&state);
    for (size_t done = 0, step_bytes; (step_bytes = buffer->bytes - done) > 0; done += step_bytes) {
        const void *span =
            micsim_memory_get_span(buffer->memory, buffer->offset + done, &step_bytes);

        XXH3_64bits_update(&state, span, step_bytes);
    }
    return XXH3_64bits_digest(&state);
}

uint64_t content_hash_sample(const struct micsim_profile_buffer *buffer)
{
    char samples[SAMPLE_COUNT][SAMPLE_BYTES];

    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        size_t offset = (buffer->bytes - SAMPLE_BYTES) * i / (SAMPLE_COUNT - 1);

        micsim_memory_read(buffer->memory, buffer->offset + offset, samples[i], SAMPLE_BYTES);
    }
    return XXH3_64bits(samples, sizeof(samples));
}

uint64_t content_hash_string(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, seed);
}
