/* SPDX-License-Identifier: MIT */
/* The note of card_note.h, for -mmic. The group leaves one copy in a linked file. */
	.pushsection .note.micsim,"aGR",@note,__micsim_card_note,comdat
	.balign 4
	.long 7, 8, 181
	.string "micsim"
	.balign 4
	.long 1, 2
	.popsection
