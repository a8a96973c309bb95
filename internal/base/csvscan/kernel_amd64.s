//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SPLAT(value, x, y) \
	MOVL value, AX; \
	VMOVD AX, x; \
	VPBROADCASTB x, y

// HALF classifies 32 bytes into the low or high halves of a block's masks.
#define HALF(from, to) \
	VMOVDQU from(SI), Y5; \
	VPOR Y5, Y4, Y4; \
	VPCMPEQB Y5, Y0, Y6; \
	VPCMPEQB Y5, Y1, Y7; \
	VPCMPEQB Y5, Y2, Y8; \
	VPCMPEQB Y5, Y3, Y9; \
	VPOR Y7, Y8, Y7; \
	VPMOVMSKB Y6, AX; \
	VPMOVMSKB Y7, BX; \
	VPMOVMSKB Y9, DX; \
	MOVL AX, (strip_delimiter+to)(DI); \
	MOVL BX, (strip_newline+to)(DI); \
	MOVL DX, (strip_quote+to)(DI)

// func classifyAVX2(data []byte, delimiter byte, masks *strip) bool
TEXT ·classifyAVX2(SB), NOSPLIT, $0-41
	MOVQ data_base+0(FP), SI
	MOVBLZX delimiter+24(FP), BX
	MOVQ masks+32(FP), DI
	MOVQ data_len+8(FP), CX
	SHRQ $6, CX
	SPLAT(BX, X0, Y0)
	SPLAT($0x0a, X1, Y1)
	SPLAT($0x0d, X2, Y2)
	SPLAT($0x22, X3, Y3)
	VPXOR Y4, Y4, Y4
	JMP test

loop:
	HALF(0, 0)
	HALF(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI

test:
	DECQ CX
	JGE loop
	VPMOVMSKB Y4, AX
	TESTL AX, AX
	SETNE ret+40(FP)
	VZEROUPPER
	RET

// func classifyAVX512(data []byte, delimiter byte, masks *strip) bool
TEXT ·classifyAVX512(SB), NOSPLIT, $0-41
	MOVQ data_base+0(FP), SI
	MOVBLZX delimiter+24(FP), BX
	MOVQ masks+32(FP), DI
	MOVQ data_len+8(FP), CX
	SHRQ $6, CX
	SPLAT(BX, X0, Z0)
	SPLAT($0x0a, X1, Z1)
	SPLAT($0x0d, X2, Z2)
	SPLAT($0x22, X3, Z3)
	VPXORQ Z4, Z4, Z4
	JMP test

loop:
	VMOVDQU64 (SI), Z5
	VPORQ Z5, Z4, Z4
	VPCMPEQB Z5, Z0, K1
	VPCMPEQB Z5, Z1, K2
	VPCMPEQB Z5, Z2, K3
	VPCMPEQB Z5, Z3, K4
	KORQ K2, K3, K2
	KMOVQ K1, strip_delimiter(DI)
	KMOVQ K2, strip_newline(DI)
	KMOVQ K4, strip_quote(DI)
	ADDQ $64, SI
	ADDQ $8, DI

test:
	DECQ CX
	JGE loop
	VPMOVB2M Z4, K1
	KORTESTQ K1, K1
	SETNE ret+40(FP)
	VZEROUPPER
	RET

// NEXT stores the offset of the lowest bit of AX, and clears it.
#define NEXT(nth) \
	TZCNTQ AX, R9; \
	BLSRQ AX, AX; \
	ADDL R8, R9; \
	MOVL R9, (4*nth)(R10)

// func flattenBMI(masks []uint64, base uint32, out []uint32) int
// Writing past the count, six at a time, saves most mispredicted branches.
TEXT ·flattenBMI(SB), NOSPLIT, $0-64
	MOVQ masks_base+0(FP), SI
	MOVQ masks_len+8(FP), CX
	MOVL base+24(FP), R8
	MOVQ out_base+32(FP), DI
	XORL DX, DX
	JMP test

block:
	MOVQ (SI), AX
	LEAQ (DI)(DX*4), R10
	POPCNTQ AX, BX
	ADDQ BX, DX

six:
	NEXT(0)
	NEXT(1)
	NEXT(2)
	NEXT(3)
	NEXT(4)
	NEXT(5)
	ADDQ $24, R10
	SUBL $6, BX
	JG six
	ADDL $64, R8
	ADDQ $8, SI

test:
	DECQ CX
	JGE block
	MOVQ DX, ret+56(FP)
	RET

// SQUEEZE keeps 32 bytes if any of them, or the byte before, is not ASCII.
#define SQUEEZE(from, mask, before) \
	VMOVDQU from(SI), Y0; \
	VMOVDQU Y0, (DI); \
	VPMOVMSKB Y0, mask; \
	LEAQ 32(DI), DX; \
	SHRL $31, before; \
	ORL mask, before; \
	CMOVQNE DX, DI

// func squeezeAVX2(data, out []byte) int
TEXT ·squeezeAVX2(SB), NOSPLIT, $0-56
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), CX
	MOVQ out_base+24(FP), DI
	XORL BX, BX
	JMP test

loop:
	SQUEEZE(0, AX, BX)
	SQUEEZE(32, BX, AX)
	ADDQ $64, SI

test:
	SUBQ $64, CX
	JGE loop
	SUBQ out_base+24(FP), DI
	MOVQ DI, ret+48(FP)
	VZEROUPPER
	RET

DATA iota<>+0(SB)/8, $0x0706050403020100
DATA iota<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA iota<>+16(SB)/8, $0x1716151413121110
DATA iota<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA iota<>+32(SB)/8, $0x2726252423222120
DATA iota<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA iota<>+48(SB)/8, $0x3736353433323130
DATA iota<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL iota<>(SB), RODATA|NOPTR, $64

// WIDEN stores the 16 byte indexes in X4 as offsets from the block's base.
#define WIDEN(to) \
	VPMOVZXBD X4, Z5; \
	VPADDD Z1, Z5, Z5; \
	VMOVDQU32 Z5, to(DI)(DX*4)

// func flattenAVX512(masks []uint64, base uint32, out []uint32) int
TEXT ·flattenAVX512(SB), NOSPLIT, $0-64
	MOVQ masks_base+0(FP), SI
	MOVQ masks_len+8(FP), CX
	MOVL base+24(FP), AX
	MOVQ out_base+32(FP), DI
	VMOVDQU64 iota<>(SB), Z0
	VPBROADCASTD AX, Z1
	MOVL $64, AX
	VPBROADCASTD AX, Z2
	XORL DX, DX
	JMP test

loop:
	KMOVQ (SI), K1
	POPCNTQ (SI), AX
	VMOVDQA64 Z0, Z3
	VPCOMPRESSB Z0, K1, Z3
	VMOVDQA X3, X4
	WIDEN(0)
	CMPQ AX, $16
	JLE next
	VEXTRACTI32X4 $1, Z3, X4
	WIDEN(64)
	VEXTRACTI32X4 $2, Z3, X4
	WIDEN(128)
	VEXTRACTI32X4 $3, Z3, X4
	WIDEN(192)

next:
	ADDQ AX, DX
	VPADDD Z2, Z1, Z1
	ADDQ $8, SI

test:
	DECQ CX
	JGE loop
	MOVQ DX, ret+56(FP)
	VZEROUPPER
	RET

// func squeezeAVX512(data, out []byte) int
TEXT ·squeezeAVX512(SB), NOSPLIT, $0-56
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), CX
	MOVQ out_base+24(FP), DI
	XORL DX, DX
	XORL BX, BX // 1 if the block before ended in a byte that is not ASCII
	JMP test

loop:
	VMOVDQU64 (SI), Z0
	VPMOVB2M Z0, K1
	KMOVQ K1, AX
	LEAQ (BX)(AX*2), R8
	ORQ AX, R8
	MOVQ AX, BX
	SHRQ $63, BX
	KMOVQ R8, K1
	VPCOMPRESSB Z0, K1, Z0
	VMOVDQU64 Z0, (DI)(DX*1)
	POPCNTQ R8, R8
	ADDQ R8, DX
	ADDQ $64, SI

test:
	SUBQ $64, CX
	JGE loop
	MOVQ DX, ret+48(FP)
	VZEROUPPER
	RET
