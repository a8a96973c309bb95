//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// There are too few registers for the constants, so they wait on the stack.
#define HOME_EXPONENT 0(SP)
#define LAST_SHIFT 32(SP)
#define DIGIT_MASK 64(SP)
#define IMPLICIT_BIT 96(SP)
#define DIGIT_BITS 128(SP)
#define HALF_MASK 160(SP)
#define SIGN 192(SP)
#define SKIPPED 224(SP)
#define ZERO Y15

#define SPLAT(value, to) \
	MOVQ $value, AX; \
	VMOVQ AX, X0; \
	VPBROADCASTQ X0, Y0; \
	VMOVDQU Y0, to

#define GROUP(lane, to) \
	MOVL (4*lane)(R8)(CX*4), to; \
	CMPQ to, R10; \
	JCC done; \
	SHLQ $7, to; \
	ADDQ DI, to

// TRANSPOSE turns four words of each of four rows, one word to a register, into one row to a register.
#define TRANSPOSE(a, b, c, d) \
	VPUNPCKLQDQ b, a, Y12; \
	VPUNPCKHQDQ b, a, b; \
	VPUNPCKLQDQ d, c, Y13; \
	VPUNPCKHQDQ d, c, d; \
	VPERM2I128 $0x20, Y13, Y12, a; \
	VPERM2I128 $0x31, Y13, Y12, c; \
	VPERM2I128 $0x20, d, b, Y12; \
	VPERM2I128 $0x31, d, b, d; \
	VMOVDQA Y12, b

// ADD_DIGITS adds four of a row's digits, and gathers the sums' top bits in Y14.
#define ADD_DIGITS(addend, first, group) \
	VPADDQ (groupMoments_home+window_digits+8*first)(group), addend, addend; \
	VMOVDQU addend, (groupMoments_home+window_digits+8*first)(group); \
	VPOR addend, Y14, Y14

// ADD_REST adds a row's two counts, and takes the greater of each of its two extremes.
#define ADD_REST(row, group) \
	VMOVDQU groupMoments_count(group), Y12; \
	VPXOR SIGN, Y12, Y13; \
	VPXOR SIGN, row, Y11; \
	VPCMPGTQ Y13, Y11, Y13; \
	VBLENDVPD Y13, row, Y12, Y13; \
	VPADDQ row, Y12, Y12; \
	VPBLENDD $0xf0, Y13, Y12, Y12; \
	VMOVDQU Y12, groupMoments_count(group)

// SPLIT adds the lower half of a term to one digit, as its upper half, and the rest to the next.
#define SPLIT(term, digit, next) \
	VPSRLQ $26, term, Y12; \
	VPADDQ Y12, next, next; \
	VPAND HALF_MASK, term, term; \
	VPSLLQ $26, term, term; \
	VPADDQ term, digit, digit

// func addFours(moments []groupMoments, groups []int32, values []float64) (done int, skipped bool)
TEXT ·addFours(SB), NOSPLIT, $256-81
	MOVQ moments_base+0(FP), DI
	MOVQ moments_len+8(FP), R10
	MOVQ groups_base+24(FP), R8
	MOVQ values_base+48(FP), SI
	MOVQ values_len+56(FP), R9
	SPLAT(const_homeExponent, HOME_EXPONENT)
	SPLAT(const_windowExponents-1, LAST_SHIFT)
	SPLAT(const_digitMask, DIGIT_MASK)
	SPLAT(const_digitMask+1, IMPLICIT_BIT)
	SPLAT(const_digitBits, DIGIT_BITS)
	SPLAT(0x3ffffff, HALF_MASK)
	SPLAT(0x8000000000000000, SIGN)
	SPLAT(0, SKIPPED)
	VPXOR ZERO, ZERO, ZERO
	VPXOR Y14, Y14, Y14
	ANDQ $-4, R9
	XORL CX, CX
	JMP test

loop:
	GROUP(0, AX)
	GROUP(1, BX)
	GROUP(2, DX)
	GROUP(3, R11)

	// Y10 has the values outside the home window, which add nothing to the sums. Adding zero turns -0 into 0.
	VADDPD (SI)(CX*8), ZERO, Y8
	VPADDQ Y8, Y8, Y9
	VPSRLQ $(const_mantissaBits+1), Y9, Y9
	VPSUBQ HOME_EXPONENT, Y9, Y9 // the shifts
	VPCMPGTQ LAST_SHIFT, Y9, Y10
	VPCMPGTQ Y9, ZERO, Y11
	VPOR Y11, Y10, Y10
	VPCMPEQQ ZERO, Y8, Y4
	VPANDN Y10, Y4, Y4 // those that do not count either
	VCMPPD $3, Y8, Y8, Y1 // NaN
	VPANDN Y4, Y1, Y5
	VPOR SKIPPED, Y5, Y5
	VMOVDQU Y5, SKIPPED

	VPCMPEQQ ZERO, Y4, Y4
	VPSRLQ $63, Y4, Y0
	VPSRLQ $63, Y1, Y1
	VPCMPGTQ Y8, ZERO, Y7 // the negative values
	VPOR SIGN, Y7, Y3
	VPXOR Y8, Y3, Y3 // order keys
	VPANDN Y4, Y3, Y2
	VPAND Y4, Y3, Y3
	TRANSPOSE(Y0, Y1, Y2, Y3)
	ADD_REST(Y0, AX)
	ADD_REST(Y1, BX)
	ADD_REST(Y2, DX)
	ADD_REST(Y3, R11)

	VPAND DIGIT_MASK, Y8, Y8
	VPOR IMPLICIT_BIT, Y8, Y8
	VPANDN Y8, Y10, Y8 // mantissas
	VPSLLVQ Y9, Y8, Y4
	VPAND DIGIT_MASK, Y4, Y4 // low
	VMOVDQU DIGIT_BITS, Y5
	VPSUBQ Y9, Y5, Y5
	VPSRLVQ Y5, Y8, Y6 // high
	VPANDN Y4, Y7, Y0
	VPANDN Y6, Y7, Y1
	VPAND Y4, Y7, Y2
	VPAND Y6, Y7, Y3
	TRANSPOSE(Y0, Y1, Y2, Y3)
	ADD_DIGITS(Y0, 0, AX)
	ADD_DIGITS(Y1, 0, BX)
	ADD_DIGITS(Y2, 0, DX)
	ADD_DIGITS(Y3, 0, R11)

	// The square is multiplied out from four halves of digits, in Y4 to Y7.
	VPSRLQ $26, Y4, Y5
	VPAND HALF_MASK, Y4, Y4
	VPSRLQ $26, Y6, Y7
	VPAND HALF_MASK, Y6, Y6
	VPMULUDQ Y4, Y4, Y0
	VPMULUDQ Y5, Y5, Y1
	VPMULUDQ Y6, Y6, Y2
	VPMULUDQ Y7, Y7, Y3
	VPADDQ Y4, Y4, Y4
	VPADDQ Y5, Y5, Y8
	VPMULUDQ Y4, Y6, Y9
	VPADDQ Y9, Y1, Y1
	VPMULUDQ Y8, Y7, Y9
	VPADDQ Y9, Y2, Y2
	VPMULUDQ Y4, Y5, Y9
	SPLIT(Y9, Y0, Y1)
	VPMULUDQ Y4, Y7, Y9
	VPMULUDQ Y8, Y6, Y10
	VPADDQ Y10, Y9, Y9
	SPLIT(Y9, Y1, Y2)
	VPADDQ Y6, Y6, Y6
	VPMULUDQ Y6, Y7, Y9
	SPLIT(Y9, Y2, Y3)
	TRANSPOSE(Y0, Y1, Y2, Y3)
	ADD_DIGITS(Y0, 4, AX)
	ADD_DIGITS(Y1, 4, BX)
	ADD_DIGITS(Y2, 4, DX)
	ADD_DIGITS(Y3, 4, R11)

	ADDQ $4, CX
	VMOVMSKPD Y14, AX
	TESTL AX, AX
	JNZ done

test:
	CMPQ CX, R9
	JLT loop

done:
	MOVQ CX, done+72(FP)
	VMOVDQU SKIPPED, Y0
	VPTEST Y0, Y0
	SETNE skipped+80(FP)
	VZEROUPPER
	RET
