//go:build !purego

#include "textflag.h"

// func describeAllVector(wanted []slot, homes []uint32, offsets []int32, data []byte, mask uint32) (anyLong bool)
TEXT ·describeAllVector(SB), NOSPLIT, $0-105
	MOVQ wanted_base+0(FP), DI
	MOVQ wanted_len+8(FP), CX
	MOVQ homes_base+24(FP), R8
	MOVQ offsets_base+48(FP), R9
	MOVQ data_base+72(FP), SI
	MOVL mask+96(FP), R10
	LEAQ ·wordMasks(SB), R11
	XORL R12, R12 // the row
	XORL R13, R13 // 1 once a key is long
	JMP test

loop:
	MOVL (R9)(R12*4), BX
	MOVL 4(R9)(R12*4), AX
	SUBL BX, AX
	LEAL 1(AX), DX
	CMPL AX, $24
	JHI long

load:
	SHLL $5, AX
	VMOVDQU (SI)(BX*1), Y0
	VPAND (R11)(AX*1), Y0, Y0
	VMOVDQU Y0, (DI)
	MOVL DX, 24(DI)
	ADDQ $32, DI
	INCQ R12

test:
	CMPQ R12, CX
	JLT loop

	// hashWords, for eight slots at a time. The slices have room to round up.
	MOVQ wanted_base+0(FP), DI
	VMOVDQU ·secret(SB), Y0
	VINSERTI64X4 $1, Y0, Z0, Z0
	VPBROADCASTQ ·secret+24(SB), Z1
	VBROADCASTI64X4 rotations<>(SB), Z2
	VPBROADCASTD R10, Y3
	VMOVDQU64 evens<>(SB), Z10
	VPTERNLOGQ $0xff, Z11, Z11, Z11
	VPSUBQ Z11, Z10, Z11
	MOVL $0x77, AX
	KMOVB AX, K1
	JMP more

hash:
	VPMULLQ.Z (DI), Z0, K1, Z4
	VPMULLQ.Z 64(DI), Z0, K1, Z5
	VPMULLQ.Z 128(DI), Z0, K1, Z6
	VPMULLQ.Z 192(DI), Z0, K1, Z7
	VPROLVQ Z2, Z4, Z4
	VPROLVQ Z2, Z5, Z5
	VPROLVQ Z2, Z6, Z6
	VPROLVQ Z2, Z7, Z7

#define ADD_NEIGHBOURS(low, high) \
	VMOVDQA64 low, Z8; \
	VPERMT2Q high, Z10, low; \
	VPERMT2Q high, Z11, Z8; \
	VPADDQ Z8, low, low

	ADD_NEIGHBOURS(Z4, Z5)
	ADD_NEIGHBOURS(Z6, Z7)
	ADD_NEIGHBOURS(Z4, Z6)
	VPSRLQ $32, Z4, Z5
	VPXORQ Z5, Z4, Z4
	VPMULLQ Z1, Z4, Z4
	VPSRLQ $32, Z4, Z4
	VPMOVQD Z4, Y4
	VPAND Y3, Y4, Y4
	VMOVDQU Y4, (R8)
	ADDQ $256, DI
	ADDQ $32, R8
	SUBQ $8, CX

more:
	TESTQ CX, CX
	JG hash
	MOVB R13, anyLong+104(FP)
	VZEROUPPER
	RET

long:
	MOVL $1, R13
	XORL AX, AX
	JMP load

DATA rotations<>+0(SB)/8, $0
DATA rotations<>+8(SB)/8, $21
DATA rotations<>+16(SB)/8, $42
DATA rotations<>+24(SB)/8, $0
GLOBL rotations<>(SB), RODATA|NOPTR, $32

DATA evens<>+0(SB)/8, $0
DATA evens<>+8(SB)/8, $2
DATA evens<>+16(SB)/8, $4
DATA evens<>+24(SB)/8, $6
DATA evens<>+32(SB)/8, $8
DATA evens<>+40(SB)/8, $10
DATA evens<>+48(SB)/8, $12
DATA evens<>+56(SB)/8, $14
GLOBL evens<>(SB), RODATA|NOPTR, $64

// func tryHomesVector(slots, wanted []slot, homes []uint32, ids, others []int32) (count int)
TEXT ·tryHomesVector(SB), NOSPLIT, $0-128
	MOVQ slots_base+0(FP), SI
	MOVQ wanted_base+24(FP), DI
	MOVQ wanted_len+32(FP), CX
	MOVQ homes_base+48(FP), R8
	MOVQ ids_base+72(FP), R9
	MOVQ others_base+96(FP), R10
	MOVL $0x7f, AX // all of a slot but its id
	KMOVB AX, K1
	XORL BX, BX
	XORL DX, DX
	JMP test

loop:
	MOVL (R8)(BX*4), AX
	SHLQ $5, AX
	VMOVDQU (DI), Y0
	VPCMPD $4, (SI)(AX*1), Y0, K1, K2
	MOVL 28(SI)(AX*1), AX
	MOVL AX, (R9)(BX*4)
	MOVL BX, (R10)(DX*4)
	KMOVB K2, AX
	NEGL AX
	ADCQ $0, DX
	ADDQ $32, DI
	INCQ BX

test:
	CMPQ BX, CX
	JLT loop
	MOVQ DX, count+120(FP)
	VZEROUPPER
	RET
