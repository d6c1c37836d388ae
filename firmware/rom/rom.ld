/* SPDX-License-Identifier: MIT */
/* 64 KiB that end at 4 GiB, with the reset vector in the last 16 bytes. */
OUTPUT_FORMAT(binary)
SECTIONS {
    .text 0xffff0000 : { *(.start) *(.text*) *(.rodata*) }
    .reset 0xfffffff0 : { *(.reset) . = 16; }
    /DISCARD/ : { *(*) }
}
