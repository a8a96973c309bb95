//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SPLAT(value, to) \
	MOVQ $value, AX; \
	VPBROADCASTQ AX, to

#define DIGIT_MASK Z31
#define IMPLICIT_BIT Z30
#define HOME_EXPONENT Z29
#define WINDOW_EXPONENTS Z28
#define DIGIT_BITS Z27
#define SIGN Z26
#define ONES Z25
#define GROUP_COUNT Y24
#define TO_TOPS Z23

// The eight rows' pairs of extremes, and of counts of 0 or 1, wait on the stack.
#define EXTREMES(row) (64*(row&1)+16*(row/2))(R9)
#define COUNTS(row) (128+64*(row&1)+16*(row/2))(R9)
#define GROUP(row) (256+4*row)(R9)

// Transposing takes three rounds, which swap single words, pairs and fours.
#define SWAP_WORDS(a, b, low, high) \
	VPUNPCKLQDQ b, a, low; \
	VPUNPCKHQDQ b, a, high

#define SWAP_LANES(a, b, low, high) \
	VSHUFI64X2 $0x88, b, a, low; \
	VSHUFI64X2 $0xdd, b, a, high

#define ADD_ROW(row, addend) \
	MOVL GROUP(row), AX; \
	SHLQ $7, AX; \
	ADDQ DI, AX; \
	VPADDQ (groupMoments_home+window_digits)(AX), addend, Z16; \
	VMOVDQU64 Z16, (groupMoments_home+window_digits)(AX); \
	VMOVDQU64 EXTREMES(row), X17; \
	VPMAXUQ groupMoments_notLeast(AX), X17, X17; \
	VMOVDQU64 X17, groupMoments_notLeast(AX); \
	VMOVDQU64 COUNTS(row), X17; \
	VPADDQ groupMoments_count(AX), X17, X17; \
	VMOVDQU64 X17, groupMoments_count(AX); \
	VPTERNLOGQ $0xfc, Z16, Z16, Z18

DATA toTops<>+0(SB)/8, $1
DATA toTops<>+8(SB)/8, $3
DATA toTops<>+16(SB)/8, $7
GLOBL toTops<>(SB), RODATA|NOPTR, $64

// func addHomeVector(moments []groupMoments, groups []int32, values []float64) (skipped bool)
TEXT ·addHomeVector(SB), NOSPLIT, $352-73
	LEAQ 63(SP), R9
	ANDQ $-64, R9
	MOVQ moments_base+0(FP), DI
	MOVQ moments_len+8(FP), R10
	MOVQ groups_base+24(FP), R8
	MOVQ values_base+48(FP), SI
	MOVQ values_len+56(FP), CX
	VPBROADCASTD R10, GROUP_COUNT
	SPLAT(const_digitMask, DIGIT_MASK)
	SPLAT(const_digitMask+1, IMPLICIT_BIT)
	SPLAT(const_homeExponent, HOME_EXPONENT)
	SPLAT(const_windowExponents, WINDOW_EXPONENTS)
	SPLAT(const_digitBits, DIGIT_BITS)
	SPLAT(-1, ONES)
	VPSLLQ $63, ONES, SIGN
	VMOVDQU64 toTops<>(SB), TO_TOPS
	MOVL $0xea, AX // the digits that take a carry
	KMOVB AX, K5
	MOVL $7, AX
	KMOVB AX, K6
	MOVL $0xff, R15
	MOVB $1, skipped+72(FP)
	TESTQ R10, R10
	JZ done // the Go loop that follows fails its bounds check, as for any group out of range
	KXORB K4, K4, K4
	JMP test

loop:
	MOVL $8, AX
	CMPQ CX, AX
	CMOVQLT CX, AX
	BZHIL AX, R15, AX
	KMOVB AX, K7
	VMOVDQU32.Z (R8), K7, Y0
	VPCMPUD $1, GROUP_COUNT, Y0, K7, K3
	VMOVDQU32.Z Y0, K3, Y0
	VMOVDQU32 Y0, GROUP(0)

	// K1 has the values in the home window, and K3 those and the zeros. The others add nothing to the sums.
	VMOVDQU64.Z (SI), K3, Z8
	VCMPPD $3, Z8, Z8, K2 // NaN
	VPSRLQ.Z $63, ONES, K2, Z14
	KXORB K2, K7, K7
	VPSLLQ $1, Z8, Z9
	VPTESTNMQ Z9, Z9, K3, K2
	VPSRLQ $(const_mantissaBits+1), Z9, Z9
	VPSUBQ HOME_EXPONENT, Z9, Z9
	VPCMPUQ $1, WINDOW_EXPONENTS, Z9, K1
	KORB K1, K2, K3
	KXORB K3, K7, K2
	KORB K2, K4, K4
	VMOVDQU64.Z Z8, K1, Z8

	VPSRAQ $63, Z8, Z10
	VPTERNLOGQ $0x56, Z8, SIGN, Z10 // order keys
	VPXORQ.Z ONES, Z10, K3, Z11
	VMOVDQU64.Z Z10, K3, Z10
	SWAP_WORDS(Z11, Z10, Z12, Z13)
	VMOVDQU64 Z12, EXTREMES(0)
	VMOVDQU64 Z13, EXTREMES(1)
	VPSRLQ.Z $63, ONES, K3, Z10
	SWAP_WORDS(Z10, Z14, Z12, Z13)
	VMOVDQU64 Z12, COUNTS(0)
	VMOVDQU64 Z13, COUNTS(1)

	// Z0 to Z7 become the eight digits of each row's addend.
	VPMOVQ2M Z8, K2
	VPTERNLOGQ.Z $0xea, IMPLICIT_BIT, DIGIT_MASK, K1, Z8 // mantissas
	VPSLLVQ Z9, Z8, Z10
	VPANDQ DIGIT_MASK, Z10, Z10 // low
	VPSUBQ Z9, DIGIT_BITS, Z9
	VPSRLVQ Z9, Z8, Z11 // high
	VPADDQ Z11, Z11, Z12
	VMOVDQU64.Z Z10, K2, Z2
	VMOVDQU64.Z Z11, K2, Z3
	VPXORQ Z2, Z10, Z0
	VPXORQ Z3, Z11, Z1
	VPXORQ Z4, Z4, Z4
	VPXORQ Z5, Z5, Z5
	VPXORQ Z6, Z6, Z6
	VPXORQ Z7, Z7, Z7
	VPMADD52LUQ Z10, Z10, Z4
	VPMADD52HUQ Z10, Z10, Z5
	VPMADD52LUQ Z12, Z10, Z5
	VPMADD52HUQ Z12, Z10, Z6
	VPMADD52LUQ Z11, Z11, Z6
	VPMADD52HUQ Z11, Z11, Z7

	SWAP_WORDS(Z0, Z1, Z8, Z9)
	SWAP_WORDS(Z2, Z3, Z10, Z11)
	SWAP_WORDS(Z4, Z5, Z12, Z13)
	SWAP_WORDS(Z6, Z7, Z14, Z19)
	SWAP_LANES(Z8, Z10, Z0, Z1)
	SWAP_LANES(Z9, Z11, Z2, Z3)
	SWAP_LANES(Z12, Z14, Z4, Z5)
	SWAP_LANES(Z13, Z19, Z6, Z7)
	SWAP_LANES(Z0, Z4, Z8, Z12)
	SWAP_LANES(Z2, Z6, Z9, Z13)
	SWAP_LANES(Z1, Z5, Z10, Z14)
	SWAP_LANES(Z3, Z7, Z11, Z19)

	VPXORQ Z18, Z18, Z18
	ADD_ROW(0, Z8)
	ADD_ROW(1, Z9)
	ADD_ROW(2, Z10)
	ADD_ROW(3, Z11)
	ADD_ROW(4, Z12)
	ADD_ROW(5, Z13)
	ADD_ROW(6, Z14)
	ADD_ROW(7, Z19)
	VPMOVQ2M Z18, K1
	KORTESTB K1, K1
	JNZ carry

next:
	ADDQ $32, R8
	ADDQ $64, SI
	SUBQ $8, CX

test:
	TESTQ CX, CX
	JG loop
	KORTESTB K4, K4
	SETNE skipped+72(FP)

done:
	VZEROUPPER
	RET

carry:
	MOVL $7, BX

carryRow:
	MOVL 256(R9)(BX*4), AX
	SHLQ $7, AX
	ADDQ DI, AX
	VPSRLQ $const_digitBits, (groupMoments_home+window_digits)(AX), Z0
	VPANDQ (groupMoments_home+window_digits)(AX), DIGIT_MASK, Z1
	VALIGNQ $7, Z0, Z0, Z2
	VPADDQ Z2, Z1, K5, Z1
	VMOVDQU64 Z1, (groupMoments_home+window_digits)(AX)
	VPERMQ Z0, TO_TOPS, Z0
	VPADDQ.Z (groupMoments_home+window_tops)(AX), Y0, K6, Y0
	VMOVDQU64 Y0, K6, (groupMoments_home+window_tops)(AX)
	DECQ BX
	JGE carryRow
	JMP next
