//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SPLAT(value, to) \
	MOVQ $value, AX; \
	VPBROADCASTQ AX, to

// LANES sets K7 to the next eight rows, or to the CX rows that are left.
#define LANES \
	MOVL $8, AX; \
	CMPQ CX, AX; \
	CMOVQLT CX, AX; \
	BZHIL AX, R15, AX; \
	KMOVB AX, K7

#define XOR_SHIFTED(bits) \
	VPSRLQ $bits, Z0, Z1; \
	VPXORQ Z1, Z0, Z0

// func hashAllVector(hashes []uint64, key uint64, positions []int64)
TEXT ·hashAllVector(SB), NOSPLIT, $0-56
	MOVQ hashes_base+0(FP), DI
	MOVQ hashes_len+8(FP), CX
	MOVQ key+24(FP), AX
	MOVQ positions_base+32(FP), SI
	VPBROADCASTQ AX, Z2
	SPLAT(const_stride, Z3)
	SPLAT(const_firstMix, Z4)
	SPLAT(const_secondMix, Z5)
	MOVL $0xff, R15
	JMP test

loop:
	LANES
	VPMULLQ.Z (SI), Z3, K7, Z0
	VPADDQ Z2, Z0, Z0
	XOR_SHIFTED(30)
	VPMULLQ Z4, Z0, Z0
	XOR_SHIFTED(27)
	VPMULLQ Z5, Z0, Z0
	XOR_SHIFTED(31)
	VMOVDQU64 Z0, K7, (DI)
	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $8, CX

test:
	TESTQ CX, CX
	JG loop
	VZEROUPPER
	RET
