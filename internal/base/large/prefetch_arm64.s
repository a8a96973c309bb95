//go:build !purego

#include "textflag.h"

// func prefetch(table unsafe.Pointer, size uintptr, indexes unsafe.Pointer, count int)
TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVD table+0(FP), R0
	MOVD size+8(FP), R1
	MOVD indexes+16(FP), R2
	MOVD count+24(FP), R3

loop:
	MOVWU.P 4(R2), R4
	MADD R1, R0, R4, R4
	PRFM (R4), PLDL2KEEP
	ADD R1>>1, R4, R5
	PRFM (R5), PLDL2KEEP
	ADD R1, R4, R5
	SUB $1, R5
	PRFM (R5), PLDL2KEEP
	SUB $1, R3
	CBNZ R3, loop
	RET

// func prefetchTargets(table unsafe.Pointer, size uintptr, indexes unsafe.Pointer, count int)
TEXT ·prefetchTargets(SB), NOSPLIT, $0-32
	MOVD table+0(FP), R0
	MOVD size+8(FP), R1
	MOVD indexes+16(FP), R2
	MOVD count+24(FP), R3

loop:
	MOVWU.P 4(R2), R4
	MUL R1, R4
	MOVD (R0)(R4), R4
	PRFM (R4), PSTL2KEEP
	SUB $1, R3
	CBNZ R3, loop
	RET
