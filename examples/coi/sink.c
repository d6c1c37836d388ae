/* SPDX-License-Identifier: MIT */
/* The program that host.c starts on the card. */
#include <intel-coi/common/COISysInfo_common.h>
#include <intel-coi/sink/COIPipeline_sink.h>
#include <intel-coi/sink/COIProcess_sink.h>
#include <stdio.h>

COINATIVELIBEXPORT void square(uint32_t buffer_count, void **buffers, uint64_t *lengths, void *misc,
                               uint16_t misc_length, void *result, uint16_t result_length)
{
    double *numbers = buffers[0];

    printf("squaring on a card with %u cores\n", COISysGetCoreCount());
    for (size_t i = 0; i < lengths[0] / sizeof(*numbers); i++) {
        numbers[i] *= numbers[i];
    }
}

int main(void)
{
    COIPipelineStartExecutingRunFunctions();
    COIProcessWaitForShutdown();
    return 0;
}
