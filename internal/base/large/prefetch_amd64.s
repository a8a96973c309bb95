//go:build !purego

#include "textflag.h"

// func prefetch(table unsafe.Pointer, size uintptr, indexes unsafe.Pointer, count int)
TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVQ table+0(FP), SI
	MOVQ size+8(FP), DX
	MOVQ indexes+16(FP), BX
	MOVQ count+24(FP), CX
	MOVQ DX, R8
	SHRQ $1, R8

loop:
	MOVL (BX), AX
	IMULQ DX, AX
	ADDQ SI, AX
	PREFETCHT0 (AX)
	CMPQ DX, $32
	JLE next
	PREFETCHT0 (AX)(R8*1)
	PREFETCHT0 -1(AX)(DX*1)

next:
	ADDQ $4, BX
	DECQ CX
	JNZ loop
	RET

// func prefetchTargets(table unsafe.Pointer, size uintptr, indexes unsafe.Pointer, count int)
TEXT ·prefetchTargets(SB), NOSPLIT, $0-32
	MOVQ table+0(FP), SI
	MOVQ indexes+16(FP), BX
	MOVQ count+24(FP), CX

loop:
	MOVL (BX), AX
	IMULQ size+8(FP), AX
	MOVQ (SI)(AX*1), AX
	PREFETCHT0 (AX)
	PREFETCHT0 32(AX)
	ADDQ $4, BX
	DECQ CX
	JNZ loop
	RET
