//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SUM(word) (Moments_home+window_sums+8*word)(DI)(AX*8)
#define SQUARES(word) (Moments_home+window_squares+8*word)(DI)

// func addHomeVector(moments []Moments, groups []int32, values []float64) (skipped bool)
TEXT ·addHomeVector(SB), NOSPLIT, $0-73
	MOVQ groups_base+24(FP), R8
	MOVQ values_base+48(FP), SI
	MOVQ values_len+56(FP), CX
	MOVB $0, skipped+72(FP)
	LEAQ (R8)(CX*4), R8
	LEAQ (SI)(CX*8), SI
	MOVQ $const_mantissaBits, R15
	NEGQ CX
	JZ done

loop:
	MOVQ (SI)(CX*8), AX
	MOVL (R8)(CX*4), DI
	CMPQ DI, moments_len+8(FP)
	JCC skip // the Go loop that follows fails its bounds check
	IMULQ $Moments__size, DI
	ADDQ moments_base+0(FP), DI
	BZHIQ R15, AX, DX
	BTSQ $const_mantissaBits, DX
	LEAQ (AX)(AX*1), BX
	RORXQ $(const_mantissaBits+1), BX, R9
	ANDL $0x7ff, R9
	SUBL $const_homeExponent, R9
	TESTQ BX, BX
	CMOVQEQ BX, AX
	CMOVQEQ BX, DX
	CMOVQEQ BX, R9
	CMPL R9, $const_windowExponents
	JCC skip

	MOVQ AX, BX
	SARQ $63, BX
	BTSQ $63, BX
	XORQ AX, BX
	CMPQ BX, Moments_greatest(DI)
	JHI greatest

least:
	NOTQ BX
	CMPQ BX, Moments_notLeast(DI)
	JHI notLeast

sums:
	INCQ Moments_count(DI)
	SHRQ $63, AX
	LEAQ (AX)(AX*2), AX
	MOVQ DX, BX
	SHLXQ R9, DX, DX // lo
	NOTL R9
	SHRQ $1, BX
	SHRXQ R9, BX, BX // hi
	ADDQ DX, SUM(0)
	ADCQ BX, SUM(1)
	ADCQ $0, SUM(2)

	LEAQ (BX)(BX*1), AX
	MULXQ DX, R9, R10
	MULXQ AX, AX, R13
	MOVQ BX, DX
	MULXQ DX, R11, R12
	ADDQ AX, R10
	ADCQ R13, R11
	ADCQ $0, R12
	ADDQ R9, SQUARES(0)
	ADCQ R10, SQUARES(1)
	ADCQ R11, SQUARES(2)
	ADCQ R12, SQUARES(3)

next:
	INCQ CX
	JNZ loop

done:
	RET

greatest:
	MOVQ BX, Moments_greatest(DI)
	JMP least

notLeast:
	MOVQ BX, Moments_notLeast(DI)
	JMP sums

skip:
	MOVB $1, skipped+72(FP)
	JMP next
