/* SPDX-License-Identifier: MIT */
/* The same mistake with zlib, whose z_stream holds a pointer to the state that it allocates. */
#include <stdio.h>

#pragma offload_attribute(push, target(mic))
#include <string.h>
#include <zlib.h>
#pragma offload_attribute(pop)

int main(void)
{
    unsigned char text[4096], packed[256], unpacked[sizeof(text)];
    z_stream stream = {0};
    uLongf bytes = sizeof(unpacked);

    memset(text, 'z', sizeof(text));
#ifndef FIXED
    deflateInit(&stream, Z_DEFAULT_COMPRESSION);
#endif
#pragma offload target(mic) in(text) out(packed)
    {
#ifdef FIXED
        deflateInit(&stream, Z_DEFAULT_COMPRESSION);
#endif
        stream.next_in = text;
        stream.avail_in = sizeof(text);
        stream.next_out = packed;
        stream.avail_out = sizeof(packed);
        deflate(&stream, Z_FINISH);
        deflateEnd(&stream);
    }
    if (uncompress(unpacked, &bytes, packed, stream.total_out) != Z_OK) {
        return 1;
    }
    printf("%lu bytes came back\n", bytes);
    return memcmp(text, unpacked, sizeof(text)) != 0;
}
