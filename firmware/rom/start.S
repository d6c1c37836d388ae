/* SPDX-License-Identifier: MIT */
/* From the reset vector to rom_main() in flat 32-bit protected mode. */

#define STACK_TOP 0x7000
#define CODE_SELECTOR 0x08
#define DATA_SELECTOR 0x10

    .section .reset, "ax"
    .code16
    jmp real_mode

    .section .start, "ax"
real_mode: /* the first byte of the ROM, and so of the code segment */
    cli
    lgdtl %cs:gdt_pointer - real_mode
    movl $1, %eax /* protection and caching on */
    movl %eax, %cr0
    ljmpl $CODE_SELECTOR, $protected_mode

    .code32
protected_mode:
    movl $DATA_SELECTOR, %eax
    movl %eax, %ds
    movl %eax, %es
    movl %eax, %ss
    movl $STACK_TOP, %esp
    call rom_main

/* The boot signal only has to end a HLT. */
    .globl boot_signal_handler
boot_signal_handler:
    movl $0, 0xfee000b0 /* end of interrupt */
    iret

/* The descriptors are already marked as accessed, since the processor cannot write to a ROM. */
    .balign 8
gdt:
    .quad 0
    .quad 0x00cf9b000000ffff
    .quad 0x00cf93000000ffff
gdt_pointer:
    .word gdt_pointer - gdt - 1
    .long gdt

    .section .note.GNU-stack, "", @progbits
