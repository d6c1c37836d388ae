/* SPDX-License-Identifier: MIT */
#include <scif.h>
#include <sink/COIPipeline_sink.h>
#include <sink/COIProcess_sink.h>

int main(void)
{
    static char name[4096] __attribute__((aligned(4096)));
    scif_epd_t listener = scif_open();
    struct scif_portID peer;
    scif_epd_t epd = -1;
    off_t window;

    COIPipelineStartExecutingRunFunctions();
    gethostname(name, sizeof(name));
    scif_bind(listener, 2000);
    scif_listen(listener, 1);
    scif_accept(listener, &peer, &epd, SCIF_ACCEPT_SYNC);
    window = scif_register(epd, name, sizeof(name), 0, SCIF_PROT_READ, 0);
    scif_send(epd, &window, sizeof(window), SCIF_SEND_BLOCK);
    COIProcessWaitForShutdown();
    return 0;
}
