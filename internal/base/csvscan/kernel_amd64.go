//go:build !purego

package csvscan

import "golang.org/x/sys/cpu"

func vectorKernels() []Kernel {
	var kernels []Kernel
	if cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VBMI2 && cpu.X86.HasAVX512VPOPCNTDQ && cpu.X86.HasAVX512CD && cpu.X86.HasBMI2 {
		kernels = append(kernels, Kernel{"avx512", classifyAVX512, resolveAVX512, flattenAVX512, squeezeAVX512, flagFieldsAVX512})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 {
		kernels = append(kernels, Kernel{"avx2", classifyAVX2, nil, flattenBMI, squeezeAVX2, nil})
	}
	return kernels
}

//go:noescape
func classifyAVX2(data []byte, delimiter byte, masks *strip) bool

//go:noescape
func classifyAVX512(data []byte, delimiter byte, masks *strip) bool

//go:noescape
func flattenBMI(masks []uint64, base uint32, out []uint32) int

//go:noescape
func flattenAVX512(masks []uint64, base uint32, out []uint32) int

//go:noescape
func squeezeAVX2(data, out []byte) int

//go:noescape
func squeezeAVX512(data, out []byte) int

//go:noescape
func resolveAVX512(masks *strip, blocks int, state *carry) bool

//go:noescape
func flagFieldsAVX512(data []byte, masks *strip, blocks int, flags []uint64, state *fieldCarry)
