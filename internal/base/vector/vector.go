// Package vector decides whether the loops that have a twin in amd64 assembly use it.
package vector

import "golang.org/x/sys/cpu"

// AVX2 is true on processors with AVX2 and BMI, unless the purego tag is set. Tests turn it and
// AVX512 off, to hold the twins to the same results.
var AVX2 = compiled && cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// AVX512 is true on those that also have the common parts of AVX-512.
var AVX512 = AVX2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512CD && cpu.X86.HasAVX512VL
