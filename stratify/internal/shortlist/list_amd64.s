//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// LANES sets K7 to the next eight rows, or to the CX rows that are left.
#define LANES \
	MOVL $8, AX; \
	CMPQ CX, AX; \
	CMOVQLT CX, AX; \
	BZHIL AX, R15, AX; \
	KMOVB AX, K7

// func withinLimitsVector(to, from rowList, limits []uint32) (count int)
TEXT ·withinLimitsVector(SB), NOSPLIT, $0-176
	MOVQ to_ids_base+0(FP), R8
	MOVQ to_values_base+24(FP), R9
	MOVQ to_hashes_base+48(FP), R10
	MOVQ from_ids_base+72(FP), R11
	MOVQ from_ids_len+80(FP), CX
	MOVQ from_values_base+96(FP), R12
	MOVQ from_hashes_base+120(FP), R13
	MOVQ limits_base+144(FP), SI
	MOVL $0xff, R15
	XORL BX, BX
	XORL DX, DX
	JMP test

loop:
	LANES
	VMOVDQU32.Z (R11)(BX*4), K7, Y0
	VMOVDQU64.Z (R12)(BX*8), K7, Z1
	VMOVDQU64.Z (R13)(BX*8), K7, Z2
	KMOVB K7, K1
	VPXOR Y3, Y3, Y3
	VPGATHERDD (SI)(Y0*4), K1, Y3
	VPSRLQ $const_limitShift, Z2, Z4
	VPMOVQD Z4, Y4
	VPCMPUD $1, Y3, Y4, K1
	VPCOMPRESSD Y0, K1, Y0
	VPCOMPRESSQ Z1, K1, Z1
	VPCOMPRESSQ Z2, K1, Z2
	VMOVDQU32 Y0, K7, (R8)(DX*4)
	VMOVDQU64 Z1, K7, (R9)(DX*8)
	VMOVDQU64 Z2, K7, (R10)(DX*8)
	KMOVB K1, AX
	POPCNTL AX, AX
	ADDQ AX, DX
	ADDQ $8, BX
	SUBQ $8, CX

test:
	TESTQ CX, CX
	JG loop
	MOVQ DX, count+168(FP)
	VZEROUPPER
	RET
