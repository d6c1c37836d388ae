/* SPDX-License-Identifier: MIT */
/* References to buffers, which the host counts. */
#include "host-lib/include/intel-coi/sink/COIBuffer_sink.h"
#include "sink/coi/coi.h"

COIRESULT COIBufferAddRef(void *buffer)
{
    return buffer ? request_send_value(MICSIM_COI_ADD_REF, (uintptr_t)buffer) : COI_INVALID_POINTER;
}

COIRESULT COIBufferReleaseRef(void *buffer)
{
    return buffer ? request_send_value(MICSIM_COI_RELEASE_REF, (uintptr_t)buffer)
                  : COI_INVALID_POINTER;
}
