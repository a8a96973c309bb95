//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A value's home is found, and fetched, so many values before it is counted. A ring on the
// stack holds the home and the tag meanwhile.
#define AHEAD 64
#define HOME(slot) 0(SP)(slot*8)
#define TAG(slot) (8*AHEAD)(SP)(slot*8)

GLOBL nowhere<>(SB), RODATA|NOPTR, $64

// func countAtHomeVector(counters []Counter, groups []int32, values []float64, tickets []uint64, others *[1024]uint16) (missed int)
TEXT ·countAtHomeVector(SB), 0, $1024-112
	MOVQ groups_base+24(FP), R8
	MOVQ values_base+48(FP), SI
	MOVQ values_len+56(FP), R9
	MOVQ tickets_base+72(FP), R10
	MOVQ others+96(FP), R11
	MOVQ $const_golden, R12
	MOVQ $const_missingTag, R13
	VXORPD X1, X1, X1
	XORL CX, CX

loop:
	MOVL CX, R15
	ANDL $(AHEAD-1), R15
	CMPQ CX, $AHEAD
	JLT find

	MOVQ HOME(R15), DI
	MOVQ TAG(R15), AX
	LEAQ bandSlot__size(DI), DX
	CMPQ AX, bandSlot_tag(DI)
	CMOVQNE DX, DI
	CMPQ AX, bandSlot_tag(DI)
	JNE miss
	INCQ bandSlot_count(DI)
	MOVQ (-8*AHEAD)(R10)(CX*8), AX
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

find:
	CMPQ CX, R9
	JGE drain
	MOVL (R8)(CX*4), DI
	CMPQ DI, counters_len+8(FP)
	JCC homeless // the Go loop that follows fails its bounds check
	IMULQ $Counter__size, DI
	ADDQ counters_base+0(FP), DI

	// tagOf(BandOf(x, shift)). Adding zero turns -0 into 0.
	VADDSD (SI)(CX*8), X1, X0
	VMOVQ X0, AX
	MOVQ AX, BX
	SARQ $63, BX
	BTSQ $63, BX
	XORQ BX, AX
	MOVBLZX Counter_shift(DI), BX
	SHRXQ BX, AX, AX
	ADDQ $const_tagOffset, AX
	VUCOMISD X0, X0
	CMOVQPS R13, AX
	MOVQ AX, TAG(R15)

	MOVQ (Counter_slots+8)(DI), DX
	SHRQ $1, DX
	JZ homeless
	IMULQ R12, AX
	MULXQ AX, AX, AX
	SHLQ $6, AX
	ADDQ Counter_slots(DI), AX
	PREFETCHT0 (AX)
	MOVQ AX, HOME(R15)
	INCQ CX
	JMP loop

miss:
	LEAL -AHEAD(CX), AX
	MOVW AX, (R11)
	ADDQ $2, R11
	JMP find

homeless:
	LEAQ nowhere<>(SB), AX
	MOVQ AX, HOME(R15)
	MOVQ R13, TAG(R15)

drain:
	INCQ CX
	LEAQ AHEAD(R9), AX
	CMPQ CX, AX
	JLT loop
	SUBQ others+96(FP), R11
	SHRQ $1, R11
	MOVQ R11, missed+104(FP)
	RET
