//go:build !purego

package csvscan

import "golang.org/x/sys/cpu"

func vectorKernels() []Kernel {
	var kernels []Kernel
	if cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2 {
		kernels = append(kernels, Kernel{"avx512", classifyAVX512, flattenAVX512, squeezeAVX512})
	}
	if cpu.X86.HasAVX2 {
		kernels = append(kernels, Kernel{"avx2", classifyAVX2, flattenPortable, nil})
	}
	return kernels
}

//go:noescape
func classifyAVX2(data []byte, delimiter byte, blocks []block) bool

//go:noescape
func classifyAVX512(data []byte, delimiter byte, blocks []block) bool

//go:noescape
func flattenAVX512(masks []uint64, base uint32, out []uint32) int

//go:noescape
func squeezeAVX512(data, out []byte) int
