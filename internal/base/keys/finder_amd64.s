//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func describeAllVector(wanted []slot, spans []Span, data []byte, long []int32) (count int)
TEXT ·describeAllVector(SB), NOSPLIT, $0-104
	MOVQ wanted_base+0(FP), DI
	MOVQ wanted_len+8(FP), CX
	MOVQ spans_base+24(FP), R9
	MOVQ data_base+48(FP), SI
	MOVQ long_base+72(FP), R8
	LEAQ ·wordMasks(SB), R11
	MOVL $const_inlineBytes, R10
	XORL R12, R12 // the row
	XORL R13, R13
	JMP test

loop:
	MOVL (R9)(R12*8), BX
	MOVL 4(R9)(R12*8), AX
	SUBL BX, AX
	LEAL 1(AX), DX
	MOVL R12, (R8)(R13*4)
	CMPL R10, AX
	CMOVLCS R10, AX // a long key's words are replaced later
	ADCQ $0, R13
	SHLL $5, AX
	VMOVDQU (SI)(BX*1), Y0
	VPAND (R11)(AX*1), Y0, Y0
	VMOVDQU Y0, (DI)
	MOVL DX, slot_size(DI)
	ADDQ $slot__size, DI
	INCQ R12

test:
	CMPQ R12, CX
	JLT loop
	MOVQ R13, count+96(FP)
	VZEROUPPER
	RET

// KEY sets BX to the row at DX in the list, SI to its key and CX to the key's length.
#define KEY(list, spans, data) \
	MOVL (list)(DX*4), BX; \
	MOVL (spans)(BX*8), SI; \
	MOVL 4(spans)(BX*8), CX; \
	SUBL SI, CX; \
	ADDQ data, SI

// LAST sets K1 to the CX bytes of a last block, given a register of ones.
#define LAST(ones) \
	BZHIQ CX, ones, AX; \
	KMOVQ AX, K1

// MIX is a step of the NH hash: each lane adds the product of its keyed halves.
#define MIX \
	VPADDD Z2, Z0, Z0; \
	VPSRLQ $32, Z0, Z3; \
	VPMULUDQ Z3, Z0, Z0; \
	VPADDQ Z0, Z1, Z1

// func digestAllVector(wanted []slot, spans []Span, data []byte, long []int32)
TEXT ·digestAllVector(SB), NOSPLIT, $0-96
	MOVQ wanted_base+0(FP), DI
	MOVQ spans_base+24(FP), R9
	MOVQ data_base+48(FP), R10
	MOVQ long_base+72(FP), R8
	MOVQ long_len+80(FP), DX
	MOVQ $-1, R11
	VMOVDQU64 ·secret(SB), Z10
	VMOVDQU64 ·secret+64(SB), Z11
	MOVL $7, AX
	KMOVB AX, K2
	JMP test

loop:
	KEY(R8, R9, R10)
	VPXORQ Z1, Z1, Z1
	VMOVDQA64 Z11, Z2
	CMPL CX, $64
	JLS last

block:
	VMOVDQU64 (SI), Z0
	MIX
	VPMULLQ Z10, Z2, Z2
	ADDQ $64, SI
	SUBL $64, CX
	CMPL CX, $64
	JHI block

last:
	LAST(R11)
	VMOVDQU8.Z (SI), K1, Z0
	MIX
	VEXTRACTI64X4 $1, Z1, Y0
	VPADDQ Y0, Y1, Y1
	VPERMQ $0x39, Y1, Y0
	VPADDQ Y0, Y1, Y1
	SHLQ $5, BX
	VMOVDQU64 Y1, K2, (DI)(BX*1)

test:
	DECQ DX
	JGE loop
	VZEROUPPER
	RET

// func findCollisionsVector(t *Table, ids []int32, spans []Span, data []byte, long []int32) (count int)
TEXT ·findCollisionsVector(SB), NOSPLIT, $0-112
	MOVQ t+0(FP), AX
	MOVQ Table_text(AX), R12
	MOVQ Table_ends(AX), R13
	MOVQ ids_base+8(FP), R14
	MOVQ spans_base+32(FP), R9
	MOVQ data_base+56(FP), R10
	MOVQ long_base+80(FP), R8
	MOVQ $-1, R11
	XORL DX, DX
	XORL R15, R15
	JMP test

loop:
	KEY(R8, R9, R10)
	MOVLQSX (R14)(BX*4), AX
	TESTQ AX, AX
	JS next
	MOVQ (R13)(AX*8), DI
	SUBQ CX, DI
	ADDQ R12, DI
	VPXORQ Z1, Z1, Z1
	CMPL CX, $64
	JLS last

block:
	VMOVDQU64 (SI), Z0
	VPTERNLOGQ $0xf6, (DI), Z0, Z1 // gathers the differences
	ADDQ $64, SI
	ADDQ $64, DI
	SUBL $64, CX
	CMPL CX, $64
	JHI block

last:
	LAST(R11)
	VMOVDQU8.Z (SI), K1, Z0
	VMOVDQU8.Z (DI), K1, Z2
	VPTERNLOGQ $0xf6, Z2, Z0, Z1
	VPTESTMQ Z1, Z1, K1
	KORTESTB K1, K1
	JZ next
	MOVL BX, (R8)(R15*4)
	INCQ R15

next:
	INCQ DX

test:
	CMPQ DX, long_len+88(FP)
	JLT loop
	MOVQ R15, count+104(FP)
	VZEROUPPER
	RET

// func findHomesVector(wanted []slot, homes []uint32, mask uint32)
// It takes eight slots at a time. The slices have room to round up.
TEXT ·findHomesVector(SB), NOSPLIT, $0-52
	MOVQ wanted_base+0(FP), DI
	MOVQ wanted_len+8(FP), CX
	MOVQ homes_base+24(FP), R8
	MOVL mask+48(FP), R10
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
	VZEROUPPER
	RET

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
	VPXOR Y0, Y0, Y0
	VPCMPEQD Y1, Y1, Y1
	VPBLENDD $0x80, Y0, Y1, Y1 // all of a slot but its id
	XORL R11, R11
	XORL BX, BX
	XORL DX, DX
	JMP test

loop:
	MOVL (R8)(BX*4), AX
	SHLQ $5, AX
	VMOVDQU (DI), Y0
	VPXOR (SI)(AX*1), Y0, Y0
	MOVL 28(SI)(AX*1), AX
	MOVL AX, (R9)(BX*4)
	MOVL BX, (R10)(DX*4)
	VPTEST Y1, Y0
	SETNE R11
	ADDQ R11, DX
	ADDQ $32, DI
	INCQ BX

test:
	CMPQ BX, CX
	JLT loop
	MOVQ DX, count+120(FP)
	VZEROUPPER
	RET
