//go:build !purego

#include "textflag.h"

// The upper halves of 10^0 to 10^7, whose lower halves are zero.
DATA powers<>+0(SB)/4, $0x3ff00000
DATA powers<>+4(SB)/4, $0x40240000
DATA powers<>+8(SB)/4, $0x40590000
DATA powers<>+12(SB)/4, $0x408f4000
DATA powers<>+16(SB)/4, $0x40c38800
DATA powers<>+20(SB)/4, $0x40f86a00
DATA powers<>+24(SB)/4, $0x412e8480
DATA powers<>+28(SB)/4, $0x416312d0
GLOBL powers<>(SB), RODATA|NOPTR, $32

// There are too few registers for the constants, so they wait on the stack.
#define DIGIT0 0(SP)
#define LOW_BYTE 32(SP)
#define MINUS 64(SP)
#define EACH_BYTE 96(SP)
#define NINES 128(SP)
#define TENS 160(SP)
#define HUNDREDS 192(SP)
#define E4 224(SP)
#define NAN 256(SP)
#define MARK 288(SP)
#define ZERO Y15
#define ALL Y14
#define EIGHT Y13
#define TWO_TO_52 Y12
#define FRACTIONS Y11 // all ones if a decimal mark is allowed
#define OTHERS Y10
#define EMPTIES Y9
#define POWERS Y8

// Each of the four lanes holds one field.
#define WORD Y0
#define SIZE Y1
#define NEGATIVE Y2
#define UNMARKED Y3
#define DECIMALS Y4

#define SPLAT(value, to) \
	MOVQ value, AX; \
	VMOVQ AX, X0; \
	VPBROADCASTQ X0, Y0; \
	VMOVDQU Y0, to

#define LOAD(lane, to) \
	MOVL (8*lane)(BX)(CX*8), AX; \
	VPBROADCASTQ (SI)(AX*1), to

// func parseShort(data []byte, spans []Span, out []float64, mark byte, fractions bool) (count int, anyOther, anyEmpty bool)
TEXT ·parseShort(SB), NOSPLIT, $320-90
	MOVQ data_base+0(FP), SI
	MOVQ spans_base+24(FP), BX
	MOVQ spans_len+32(FP), DX
	MOVQ out_base+48(FP), DI
	SPLAT($0x3030303030303030, DIGIT0)
	SPLAT($0xff, LOW_BYTE)
	SPLAT($0x1d, MINUS) // '-' ^ '0'
	SPLAT($0x0101010101010101, EACH_BYTE)
	SPLAT($0x0909090909090909, NINES)
	SPLAT($0x010a010a010a010a, TENS)
	SPLAT($0x0001006400010064, HUNDREDS)
	SPLAT($10000, E4)
	SPLAT($0x7ff8000000000001, NAN)
	SPLAT($8, EIGHT)
	SPLAT($0x4330000000000000, TWO_TO_52)
	MOVBLZX fractions+73(FP), CX
	NEGQ CX
	SPLAT(CX, FRACTIONS)
	VPBROADCASTB mark+72(FP), Y0
	VPXOR DIGIT0, Y0, Y0
	VMOVDQU Y0, MARK
	VMOVDQU powers<>(SB), POWERS
	VPXOR ZERO, ZERO, ZERO
	VPXOR OTHERS, OTHERS, OTHERS
	VPXOR EMPTIES, EMPTIES, EMPTIES
	VPCMPEQQ ALL, ALL, ALL
	ANDQ $-4, DX
	XORL CX, CX
	JMP test

fields:
	VMOVDQU (BX)(CX*8), Y5
	VPSLLQ $32, Y5, Y6
	VPSUBQ Y6, Y5, Y5
	VPSRLQ $32, Y5, SIZE
	VPSUBQ SIZE, EIGHT, Y7
	VMOVMSKPD Y7, AX
	TESTL AX, AX
	JNZ done
	LOAD(0, WORD)
	LOAD(1, Y5)
	VPBLENDD $0x0c, Y5, WORD, WORD
	LOAD(2, Y5)
	LOAD(3, Y6)
	VPBLENDD $0xc0, Y6, Y5, Y5
	VPBLENDD $0xf0, Y5, WORD, WORD

	// The field becomes digits with zeros in front, one of which stands for a minus sign.
	VPXOR DIGIT0, WORD, WORD
	VPAND LOW_BYTE, WORD, Y5
	VPCMPEQQ MINUS, Y5, NEGATIVE
	VPAND NEGATIVE, Y5, Y5
	VPXOR Y5, WORD, WORD
	VPSLLQ $3, Y7, Y7
	VPSLLVQ Y7, WORD, WORD

	// Close the gap of the first decimal mark. A second one fails as a digit.
	VPCMPEQB MARK, WORD, Y5
	VPCMPEQQ ZERO, Y5, UNMARKED
	VPSUBQ Y5, ZERO, Y6
	VPAND Y6, Y5, Y5 // the mark's lowest bit
	VPADDQ ALL, Y5, Y6
	VPAND WORD, Y6, Y6
	VPSLLQ $8, Y6, Y6 // the digits before it
	VPSLLQ $8, Y5, Y5
	VPSUBQ Y5, ZERO, Y5 // the bytes after it
	VPAND EACH_BYTE, Y5, DECIMALS
	VPSADBW ZERO, DECIMALS, DECIMALS
	VPAND WORD, Y5, Y5
	VPOR Y6, Y5, Y5
	VBLENDVPD UNMARKED, WORD, Y5, WORD

	// Y7 has the plain fields: digits alone, at least one, and some after any mark.
	VPSUBUSB NINES, WORD, Y7
	VPCMPEQQ ZERO, Y7, Y7
	VPADDQ NEGATIVE, SIZE, Y5
	VPCMPGTQ ZERO, Y5, Y5
	VPAND Y5, Y7, Y7
	VPCMPGTQ ZERO, DECIMALS, Y5
	VPAND FRACTIONS, Y5, Y5
	VPOR UNMARKED, Y5, Y5
	VPAND Y5, Y7, Y7

	VPMADDUBSW TENS, WORD, WORD
	VPMADDWD HUNDREDS, WORD, WORD
	VPMULUDQ E4, WORD, Y5
	VPSRLQ $32, WORD, WORD
	VPADDQ Y5, WORD, WORD
	VPOR TWO_TO_52, WORD, WORD
	VSUBPD TWO_TO_52, WORD, WORD
	VPERMD POWERS, DECIMALS, Y5
	VPSLLQ $32, Y5, Y5
	VDIVPD Y5, WORD, WORD
	VPSLLQ $63, NEGATIVE, NEGATIVE
	VPOR NEGATIVE, WORD, WORD

	VMOVDQU NAN, Y5
	VBLENDVPD Y7, WORD, Y5, WORD
	VMOVDQU WORD, (DI)(CX*8)
	VPCMPEQQ ZERO, SIZE, Y5
	VPOR Y5, EMPTIES, EMPTIES
	VPCMPEQQ Y5, Y7, Y7 // neither plain nor empty
	VPOR Y7, OTHERS, OTHERS
	ADDQ $4, CX

test:
	CMPQ CX, DX
	JLT fields

done:
	MOVQ CX, count+80(FP)
	VPTEST OTHERS, OTHERS
	SETNE anyOther+88(FP)
	VPTEST EMPTIES, EMPTIES
	SETNE anyEmpty+89(FP)
	VZEROUPPER
	RET
