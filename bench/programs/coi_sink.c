/* SPDX-License-Identifier: MIT */
#include <sink/COIPipeline_sink.h>
#include <sink/COIProcess_sink.h>

COINATIVELIBEXPORT void run(uint32_t count, void **buffers, uint64_t *lengths, void *data,
                            uint16_t data_bytes, void *result, uint16_t result_bytes)
{
    if (count == 4) {
        char **arrays = (char **)buffers;

        *arrays[3] = *arrays[0] + *arrays[1] + *arrays[2];
    }
}

int main(void)
{
    COIPipelineStartExecutingRunFunctions();
    COIProcessWaitForShutdown();
    return 0;
}
