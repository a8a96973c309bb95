//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each of the eight lanes holds the mask of one block. These have the eight blocks before.
#define SEPARATORS Z16
#define SIGNS Z17
#define FIRST_ZEROS Z18
#define CARRIES Z19

#define ONE Z20
#define FIFTEEN Z21
#define ALL Z22

// AFTER sets to the bytes that follow those of mask, and keeps mask for the next eight blocks.
#define AFTER(mask, previous, to) \
	VALIGNQ $7, previous, mask, to; \
	VPSHRDQ $63, mask, to, to; \
	VMOVDQA64 mask, previous

// RUNS keeps the bits of Z5 that have another so far above.
#define RUNS(distance) \
	VPSRLQ $distance, Z5, Z6; \
	VPANDQ Z6, Z5, Z5

// KEEP_LAST stores the lane of the last block, which Z7 names.
#define KEEP_LAST(from, field) \
	VPERMQ from, Z7, Z6; \
	VMOVQ X6, field(R15)

// func flagFieldsAVX512(data []byte, masks *strip, blocks int, flags []uint64, state *fieldCarry)
TEXT ·flagFieldsAVX512(SB), NOSPLIT, $0-72
	MOVQ data_base+0(FP), SI
	MOVQ masks+24(FP), DI
	MOVQ blocks+32(FP), R8
	MOVQ flags_base+40(FP), R9
	MOVQ state+64(FP), R15
	MOVL $0x30, AX
	VPBROADCASTB AX, Z0
	MOVL $0x2d, AX
	VPBROADCASTB AX, Z1
	MOVL $10, AX
	VPBROADCASTB AX, Z2
	XORL CX, CX

classify:
	VMOVDQU8 (SI), Z3
	VPCMPEQB Z3, Z0, K1
	VPCMPEQB Z3, Z1, K2
	VPSUBB Z0, Z3, Z3
	VPCMPUB $1, Z2, Z3, K3
	KMOVQ K1, strip_zero(DI)(CX*8)
	KMOVQ K2, strip_minus(DI)(CX*8)
	KMOVQ K3, strip_digit(DI)(CX*8)
	ADDQ $64, SI
	INCQ CX
	CMPQ CX, R8
	JLT classify

	VPBROADCASTQ fieldCarry_separators(R15), SEPARATORS
	VPBROADCASTQ fieldCarry_signs(R15), SIGNS
	VPBROADCASTQ fieldCarry_firstZeros(R15), FIRST_ZEROS
	VPBROADCASTQ fieldCarry_flawed(R15), CARRIES
	MOVL $1, AX
	VPBROADCASTQ AX, ONE
	MOVL $15, AX
	VPBROADCASTQ AX, FIFTEEN
	VPTERNLOGQ $0xff, ALL, ALL, ALL
	XORL CX, CX

findFlaws:
	VMOVDQU64 strip_fieldEnd(DI)(CX*8), Z0
	VPORQ strip_lineEnd(DI)(CX*8), Z0, Z0 // separators
	VMOVDQU64 strip_digit(DI)(CX*8), Z1
	VMOVDQU64 strip_zero(DI)(CX*8), Z2

	// K1 has the blocks into which a field of 16 bytes or more runs on.
	VALIGNQ $7, SEPARATORS, Z0, Z3
	VPLZCNTQ Z3, Z3
	VPADDQ ALL, Z0, Z4
	VPANDNQ Z4, Z0, Z4
	VPOPCNTQ Z4, Z4
	VPADDQ Z4, Z3, Z3
	VPCMPUQ $6, FIFTEEN, Z3, K1

	AFTER(Z0, SEPARATORS, Z3)
	VPANDQ strip_minus(DI)(CX*8), Z3, Z4 // signs at the start of a field
	VPANDQ Z2, Z3, Z3                    // zeros there

	// Z8 gathers the flaws: what follows a first zero but the end, and a sign but 1 to 9.
	AFTER(Z3, FIRST_ZEROS, Z8)
	VPANDNQ Z8, Z0, Z8
	AFTER(Z4, SIGNS, Z5)
	VPANDNQ Z1, Z2, Z2
	VPANDNQ Z5, Z2, Z5
	VPORQ Z5, Z8, Z8

	// So are all bytes but digits, signs and separators, and the first of 16 digits.
	VPXORQ ALL, Z0, Z9 // the bytes of fields
	VPORQ Z1, Z4, Z4
	VPANDNQ Z9, Z4, Z4
	VPORQ Z4, Z8, Z8
	VMOVDQA64 Z1, Z5
	RUNS(1)
	RUNS(2)
	RUNS(4)
	RUNS(8)
	VPORQ Z5, Z8, Z8
	VPORQ ONE, Z8, K1, Z8

	// Adding a flaw to the bytes of its field carries it to the field's end. One that is carried
	// into the next block need go no further, since a field that fills a block is too long anyway.
	VPANDQ Z9, Z8, Z4
	VPADDQ Z9, Z4, Z4
	VPCMPUQ $1, Z9, Z4, K2
	VMOVDQA64.Z ONE, K2, Z4
	VALIGNQ $7, CARRIES, Z4, Z5
	VMOVDQA64 Z4, CARRIES
	VPORQ Z5, Z8, Z8
	VPANDQ Z9, Z8, Z4
	VPADDQ Z9, Z4, Z4
	VPORQ Z4, Z8, Z8
	VMOVDQU64 Z8, strip_flawed(DI)(CX*8)
	ADDQ $8, CX
	CMPQ CX, R8
	JLT findFlaws

	LEAQ -1(R8), AX
	VPBROADCASTQ AX, Z7
	KEEP_LAST(SEPARATORS, fieldCarry_separators)
	KEEP_LAST(SIGNS, fieldCarry_signs)
	KEEP_LAST(FIRST_ZEROS, fieldCarry_firstZeros)
	KEEP_LAST(CARRIES, fieldCarry_flawed)

	// Each block's flags go after those in the last word, R13, and may spill into the next.
	MOVQ fieldCarry_fields(R15), R12
	MOVQ fieldCarry_word(R15), R13
	MOVQ R12, R10
	SHRQ $6, R10
	XORL CX, CX

gather:
	MOVQ strip_fieldEnd(DI)(CX*8), DX
	MOVQ strip_flawed(DI)(CX*8), AX
	PEXTQ DX, AX, AX
	POPCNTQ DX, DX
	SHLXQ R12, AX, BX
	ORQ BX, R13
	MOVQ R13, (R9)(R10*8)
	MOVQ R12, BX
	NOTQ BX
	SHRQ $1, AX
	SHRXQ BX, AX, AX
	ADDQ DX, R12
	MOVQ R12, BX
	SHRQ $6, BX
	CMPQ BX, R10
	CMOVQNE AX, R13
	MOVQ BX, R10
	INCQ CX
	CMPQ CX, R8
	JLT gather

	MOVQ R12, fieldCarry_fields(R15)
	MOVQ R13, fieldCarry_word(R15)
	VZEROUPPER
	RET
