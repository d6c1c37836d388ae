#include <offload.h>
#include <stdio.h>
#include <sys/utsname.h>

int main(void)
{
    int sent = 20;
    int result = 0;

#pragma offload target(mic) optional in(sent) out(result)
    {
#ifdef __MIC__
        struct utsname system;

        uname(&system);
        printf("the block runs on %s\n", system.nodename);
#else
        printf("the block runs on the host\n");
#endif
        sent += 1;
        result = 2 * sent;
    }
    printf("sent = %d, result = %d\n", sent, result);
    return 0;
}
