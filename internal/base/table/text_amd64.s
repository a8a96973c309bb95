//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MOVE copies the first 32 bytes of the row's span, whose size it leaves in AX and start in BX.
#define MOVE(spans, source) \
	MOVL (spans)(CX*8), BX; \
	MOVL 4(spans)(CX*8), AX; \
	SUBL BX, AX; \
	ADDQ source, BX; \
	VMOVDQU (BX), Y0; \
	VMOVDQU Y0, (DI)(DX*1); \
	ADDL AX, DX; \
	CMPL AX, $32

// MOVE_MORE copies the next 32 bytes, and compares what is then left with 32.
#define MOVE_MORE \
	SUBL $32, AX; \
	ADDQ $32, BX; \
	MOVL DX, R13; \
	SUBL AX, R13; \
	VMOVDQU (BX), Y0; \
	VMOVDQU Y0, (DI)(R13*1); \
	CMPL AX, $32

// func packVector(data []byte, ends []int32, parts []textPart)
TEXT ·packVector(SB), NOSPLIT, $0-72
	MOVQ data_base+0(FP), DI
	MOVQ ends_base+24(FP), R8
	MOVQ ends_len+32(FP), R9
	MOVQ parts_base+48(FP), R10
	MOVQ parts_len+56(FP), R11
	XORL CX, CX // the row
	XORL DX, DX // the end of the text so far
	TESTQ R9, R9
	JZ done
	CMPQ R11, $1
	JNE joined
	MOVQ textPart_spans(R10), R12
	MOVQ textPart_source(R10), SI

single:
	MOVE(R12, SI)
	JHI longSingle

singleMoved:
	MOVL DX, (R8)(CX*4)
	INCQ CX
	CMPQ CX, R9
	JLT single

done:
	VZEROUPPER
	RET

longSingle:
	MOVE_MORE
	JHI longSingle
	JMP singleMoved

joined:
	IMULQ $textPart__size, R11
	ADDQ R10, R11

row:
	MOVQ R10, SI

part:
	MOVQ textPart_spans(SI), R12
	MOVE(R12, textPart_source(SI))
	JHI longPart

partMoved:
	MOVB $const_keySeparator, (DI)(DX*1)
	INCL DX
	ADDQ $textPart__size, SI
	CMPQ SI, R11
	JNE part
	DECL DX
	MOVL DX, (R8)(CX*4)
	INCQ CX
	CMPQ CX, R9
	JLT row
	JMP done

longPart:
	MOVE_MORE
	JHI longPart
	JMP partMoved
