/* SPDX-License-Identifier: MIT */
/* Starts ./sink on the first card, and has it square the numbers in a buffer. */
#include <intel-coi/source/COIBuffer_source.h>
#include <intel-coi/source/COIEngine_source.h>
#include <intel-coi/source/COIPipeline_source.h>
#include <intel-coi/source/COIProcess_source.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

static void check(COIRESULT result, const char *call)
{
    if (result != COI_SUCCESS) {
        fprintf(stderr, "%s returned %s\n", call, COIResultGetName(result));
        exit(1);
    }
}

int main(void)
{
    double numbers[] = {1, 2, 3, 4};
    const char *name = "square";
    COI_ACCESS_FLAGS access = COI_SINK_WRITE;
    COIENGINE engine;
    COIPROCESS process;
    COIPIPELINE pipeline;
    COIFUNCTION square;
    COIBUFFER buffer;
    COIEVENT done;

    CHECK(COIEngineGetHandle(COI_DEVICE_MIC, 0, &engine));
    CHECK(COIProcessCreateFromFile(engine, "sink", 0, NULL, 0, NULL, 1, NULL, 0, NULL, &process));
    CHECK(COIProcessGetFunctionHandles(process, 1, &name, &square));
    CHECK(COIPipelineCreate(process, NULL, 0, &pipeline));
    CHECK(COIBufferCreate(sizeof(numbers), COI_BUFFER_NORMAL, 0, numbers, 1, &process, &buffer));

    /* The call returns at once. A read waits only for the events that it is given. */
    CHECK(COIPipelineRunFunction(pipeline, square, 1, &buffer, &access, 0, NULL, NULL, 0, NULL, 0,
                                 &done));
    CHECK(COIBufferRead(buffer, 0, numbers, sizeof(numbers), COI_COPY_UNSPECIFIED, 1, &done, NULL));
    printf("%g %g %g %g\n", numbers[0], numbers[1], numbers[2], numbers[3]);

    CHECK(COIBufferDestroy(buffer));
    CHECK(COIPipelineDestroy(pipeline));
    CHECK(COIProcessDestroy(process, -1, 0, NULL, NULL));
    return 0;
}
