//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each lane holds one block. These have the eight blocks before, for the bit that they carry.
#define EDGES Z20
#define CLOSINGS Z21
#define NEWLINES Z22
// And these gather over all blocks.
#define MISPLACED Z23
#define QUOTES Z24
#define ESCAPES Z25
#define ROWS Z26

// AFTER marks the bytes that follow those of mask, and then keeps mask in before.
#define AFTER(mask, before, to) \
	VALIGNQ $7, before, mask, to; \
	VPSHLDQ $1, to, mask, to; \
	VMOVDQA64 mask, before

#define XOR_SHIFTED(bits) \
	VPSLLQ $bits, Z3, Z4; \
	VPXORQ Z4, Z3, Z3

#define XOR_SHIFTED_LANES(lanes) \
	MOVL AX, DX; \
	SHLL $lanes, DX; \
	XORL DX, AX

#define LOAD_CARRY(field, to) \
	VPBROADCASTQ field(R8), to; \
	VPSLLQ $63, to, to

#define STORE_CARRY(from, field) \
	VPMOVQ2M from, K1; \
	KMOVB K1, AX; \
	SHRL $7, AX; \
	MOVQ AX, field(R8)

#define GATHER_ANY(from, field) \
	VPTESTMQ from, from, K1; \
	KMOVB K1, AX; \
	ORQ AX, field(R8)

// Truth tables of VPTERNLOG, whose operands are here written c, b, a.
#define A_OR_B_OR_C $0xfe
#define A_OR_B_AND_C $0xf8
#define A_OR_B_AND_NOT_C $0xf4
#define A_AND_NOT_B_AND_NOT_C $0x10
#define A_AND_NOT_BOTH_B_C $0x70
#define NOT_A $0x0f

// func resolveAVX512(masks *strip, blocks int, state *carry) bool
TEXT ·resolveAVX512(SB), NOSPLIT, $0-25
	MOVQ masks+0(FP), SI
	MOVQ blocks+8(FP), CX
	MOVQ state+16(FP), R8
	MOVL carry_inside(R8), BX
	LOAD_CARRY(carry_edge, EDGES)
	LOAD_CARRY(carry_closing, CLOSINGS)
	LOAD_CARRY(carry_newline, NEWLINES)
	VPXORQ MISPLACED, MISPLACED, MISPLACED
	VPXORQ QUOTES, QUOTES, QUOTES
	VPXORQ ESCAPES, ESCAPES, ESCAPES
	VPXORQ ROWS, ROWS, ROWS
	JMP test

loop:
	VMOVDQU64 strip_delimiter(SI), Z0
	VMOVDQU64 strip_newline(SI), Z1
	VMOVDQU64 strip_quote(SI), Z2
	VPTERNLOGQ A_OR_B_OR_C, Z2, Z1, Z0 // edges

	// What is quoted: the prefix XOR within each lane, and then across the lanes.
	VMOVDQA64 Z2, Z3
	XOR_SHIFTED(1)
	XOR_SHIFTED(2)
	XOR_SHIFTED(4)
	XOR_SHIFTED(8)
	XOR_SHIFTED(16)
	XOR_SHIFTED(32)
	VPMOVQ2M Z3, K1
	KMOVB K1, AX
	ADDL AX, AX
	XOR_SHIFTED_LANES(1)
	XOR_SHIFTED_LANES(2)
	XOR_SHIFTED_LANES(4) // nine lanes fit, as the first is empty
	XORL BX, AX
	KMOVB AX, K1
	VPTERNLOGQ NOT_A, Z3, Z3, K1, Z3
	BTL $8, AX
	SBBL BX, BX

	AFTER(Z0, EDGES, Z4)
	VPANDQ Z2, Z3, Z5 // opening quotes
	VPTERNLOGQ A_OR_B_AND_NOT_C, Z4, Z5, MISPLACED
	VPANDNQ Z2, Z3, Z5 // closing quotes
	AFTER(Z5, CLOSINGS, Z4)
	VPTERNLOGQ A_OR_B_AND_NOT_C, Z0, Z4, MISPLACED
	VPTERNLOGQ A_OR_B_AND_C, Z2, Z4, ESCAPES
	VPORQ Z2, QUOTES, QUOTES

	VPTERNLOGQ A_AND_NOT_B_AND_NOT_C, Z2, Z3, Z0
	VPANDNQ Z1, Z3, Z1
	AFTER(Z1, NEWLINES, Z4)
	VPTERNLOGQ A_AND_NOT_BOTH_B_C, Z4, Z1, Z0
	VMOVDQU64 Z0, strip_fieldEnd(SI)
	VMOVDQU64 Z1, strip_lineEnd(SI)
	VPANDQ Z0, Z1, Z1
	VPOPCNTQ Z1, Z1
	VPADDQ Z1, ROWS, ROWS
	ADDQ $64, SI

test:
	SUBQ $8, CX
	JGE loop
	VPTESTMQ MISPLACED, MISPLACED, K1
	KORTESTB K1, K1
	SETEQ ret+24(FP)
	JNE done

	MOVLQSX BX, BX
	MOVQ BX, carry_inside(R8)
	STORE_CARRY(EDGES, carry_edge)
	STORE_CARRY(CLOSINGS, carry_closing)
	STORE_CARRY(NEWLINES, carry_newline)
	GATHER_ANY(QUOTES, carry_quotes)
	GATHER_ANY(ESCAPES, carry_escapes)
	VPMOVQW ROWS, X0
	VPSRLDQ $8, X0, X1
	VPADDW X1, X0, X0
	VMOVQ X0, AX
	MOVQ $0x0001000100010001, DX
	IMULQ DX, AX
	SHRQ $48, AX
	ADDQ AX, carry_rows(R8)

done:
	VZEROUPPER
	RET
