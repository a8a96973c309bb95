//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define COMPARE(with, a, b, c, d) \
	VCMEQ with.B16, V0.B16, a.B16; \
	VCMEQ with.B16, V1.B16, b.B16; \
	VCMEQ with.B16, V2.B16, c.B16; \
	VCMEQ with.B16, V3.B16, d.B16

// STORE packs the comparisons in V4 to V7 into one mask. NEON has no move-mask
// instruction, so each byte keeps its own bit and neighbours are added pairwise.
#define STORE(field) \
	VAND V20.B16, V4.B16, V4.B16; \
	VAND V20.B16, V5.B16, V5.B16; \
	VAND V20.B16, V6.B16, V6.B16; \
	VAND V20.B16, V7.B16, V7.B16; \
	VADDP V5.B16, V4.B16, V4.B16; \
	VADDP V7.B16, V6.B16, V6.B16; \
	VADDP V6.B16, V4.B16, V4.B16; \
	VADDP V4.B16, V4.B16, V4.B16; \
	VMOV V4.D[0], R4; \
	MOVD R4, field(R2)

// func classifyNEON(data []byte, delimiter byte, masks *strip) bool
TEXT ·classifyNEON(SB), NOSPLIT, $0-41
	MOVD data_base+0(FP), R0
	MOVBU delimiter+24(FP), R1
	MOVD masks+32(FP), R2
	MOVD data_len+8(FP), R3
	LSR $6, R3
	VDUP R1, V16.B16
	VMOVI $0x0a, V17.B16
	VMOVI $0x0d, V18.B16
	VMOVI $0x22, V19.B16
	MOVD $0x8040201008040201, R4
	VDUP R4, V20.D2
	VMOVI $0, V21.B16
	CBZ R3, done

loop:
	VLD1.P 64(R0), [V0.B16, V1.B16, V2.B16, V3.B16]
	VORR V0.B16, V1.B16, V4.B16
	VORR V2.B16, V3.B16, V5.B16
	VORR V4.B16, V21.B16, V21.B16
	VORR V5.B16, V21.B16, V21.B16
	COMPARE(V16, V4, V5, V6, V7)
	STORE(strip_delimiter)
	COMPARE(V17, V4, V5, V6, V7)
	COMPARE(V18, V8, V9, V10, V11)
	VORR V8.B16, V4.B16, V4.B16
	VORR V9.B16, V5.B16, V5.B16
	VORR V10.B16, V6.B16, V6.B16
	VORR V11.B16, V7.B16, V7.B16
	STORE(strip_newline)
	COMPARE(V19, V4, V5, V6, V7)
	STORE(strip_quote)
	ADD $8, R2
	SUB $1, R3
	CBNZ R3, loop

done:
	VMOV V21.D[0], R4
	VMOV V21.D[1], R5
	ORR R5, R4
	TST $0x8080808080808080, R4
	CSET NE, R4
	MOVB R4, ret+40(FP)
	RET
