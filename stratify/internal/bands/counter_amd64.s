//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The stack has each value's home and tag. A home is fetched so many values before it is counted.
#define AHEAD 24
#define HOME(ahead) (8*(ahead))(SP)(CX*8)
#define TAG (8*(const_countedAtOnce+AHEAD))(SP)(CX*8)

#define ZERO Y15
#define SIGN Y14
#define TAG_OFFSET Y13
#define MISSING Y12
#define GOLDEN Y11
#define NOWHERE Y10
#define LOW_BYTE Y9

#define SPLAT(value, to) \
	MOVQ value, AX; \
	VMOVQ AX, X0; \
	VPBROADCASTQ X0, to

// COUNTER finds that of one of the four values. For a group that is out of range, the Go loop that
// follows fails its bounds check.
#define COUNTER(lane, to) \
	MOVL (4*lane)(R8)(CX*4), to; \
	CMPQ to, R12; \
	JCC found; \
	SHLQ $5, to

// HALVES loads the same half of two counters.
#define HALVES(offset, first, second, x, y) \
	VMOVDQU offset(DI)(first*1), x; \
	VINSERTI128 $1, offset(DI)(second*1), y, y

GLOBL nowhere<>(SB), RODATA|NOPTR, $64

// func countAtHomeVector(counters []Counter, groups []int32, values []float64, tickets []uint64, others *[1024]uint16) (missed int)
TEXT ·countAtHomeVector(SB), 0, $16576-112
	MOVQ counters_base+0(FP), DI
	MOVQ counters_len+8(FP), R12
	MOVQ groups_base+24(FP), R8
	MOVQ values_base+48(FP), SI
	MOVQ values_len+56(FP), R9
	MOVQ tickets_base+72(FP), R10
	MOVQ others+96(FP), R11
	VPXOR ZERO, ZERO, ZERO
	SPLAT($0x8000000000000000, SIGN)
	SPLAT($const_tagOffset, TAG_OFFSET)
	SPLAT($const_missingTag, MISSING)
	SPLAT($const_golden, GOLDEN)
	SPLAT($nowhere<>(SB), NOWHERE)
	SPLAT($0xff, LOW_BYTE)
	ANDQ $-4, R9
	XORL CX, CX
	JMP more

find:
	COUNTER(0, AX)
	COUNTER(1, BX)
	COUNTER(2, DX)
	COUNTER(3, R13)
	HALVES(Counter_slots, AX, DX, X0, Y0)
	HALVES(Counter_slots, BX, R13, X1, Y1)
	VPUNPCKLQDQ Y1, Y0, Y4 // the slots
	VPUNPCKHQDQ Y1, Y0, Y5 // their numbers
	HALVES((Counter_shift-12), AX, DX, X0, Y0)
	HALVES((Counter_shift-12), BX, R13, X1, Y1)
	VPUNPCKHQDQ Y1, Y0, Y6
	VPSRLQ $32, Y6, Y6
	VPAND LOW_BYTE, Y6, Y6 // the shifts

	// tagOf(BandOf(x, shift)). Adding zero turns -0 into 0.
	VADDPD (SI)(CX*8), ZERO, Y0
	VPCMPGTQ Y0, ZERO, Y1
	VPOR SIGN, Y1, Y1
	VPXOR Y0, Y1, Y1
	VPSRLVQ Y6, Y1, Y1
	VPADDQ TAG_OFFSET, Y1, Y1
	VCMPPD $3, Y0, Y0, Y0
	VBLENDVPD Y0, MISSING, Y1, Y1
	VMOVDQU Y1, TAG

	// Counter.home
	VPSRLQ $32, Y1, Y0
	VPXOR Y0, Y1, Y1
	VPMULUDQ GOLDEN, Y1, Y1
	VPSRLQ $1, Y5, Y5
	VPMULUDQ Y5, Y1, Y1
	VPSRLQ $32, Y1, Y1
	VPSLLQ $6, Y1, Y1
	VPADDQ Y4, Y1, Y1
	VPCMPEQQ ZERO, Y5, Y0
	VBLENDVPD Y0, NOWHERE, Y1, Y1
	VMOVDQU Y1, HOME(0)
	ADDQ $4, CX

more:
	CMPQ CX, R9
	JLT find

found:
	MOVQ CX, R9
	VMOVDQU NOWHERE, HOME(0)
	VMOVDQU NOWHERE, HOME(4)
	VMOVDQU NOWHERE, HOME(8)
	VMOVDQU NOWHERE, HOME(12)
	VMOVDQU NOWHERE, HOME(16)
	VMOVDQU NOWHERE, HOME(20)
	VZEROUPPER
	XORL CX, CX
	JMP test

count:
	MOVQ HOME(AHEAD), DX
	PREFETCHT0 (DX)
	MOVQ HOME(0), DI
	MOVQ TAG, AX
	LEAQ bandSlot__size(DI), DX
	CMPQ AX, bandSlot_tag(DI)
	CMOVQNE DX, DI
	CMPQ AX, bandSlot_tag(DI)
	JNE miss
	INCQ bandSlot_count(DI)
	MOVQ (R10)(CX*8), AX
	NOTQ AX
	MOVQ bandSlot_notLowest(DI), DX
	MOVQ DX, BX
	CMPQ AX, DX
	CMOVQHI AX, DX
	CMOVQHI BX, AX
	MOVQ DX, bandSlot_notLowest(DI)
	CMPQ AX, bandSlot_notSecond(DI)
	CMOVQCS bandSlot_notSecond(DI), AX
	MOVQ AX, bandSlot_notSecond(DI)
	INCQ CX

test:
	CMPQ CX, R9
	JLT count

	// The last few are left to the caller too.
	CMPQ CX, values_len+56(FP)
	JLT miss
	SUBQ others+96(FP), R11
	SHRQ $1, R11
	MOVQ R11, missed+104(FP)
	RET

miss:
	MOVW CX, (R11)
	ADDQ $2, R11
	INCQ CX
	JMP test
