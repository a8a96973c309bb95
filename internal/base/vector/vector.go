// Package vector decides whether the loops that have a twin in amd64 assembly use it.
package vector

import "golang.org/x/sys/cpu"

// Enabled is true on processors with AVX-512 and BMI2, unless the purego tag is set. Tests turn
// it off to hold the twins to the same results.
var Enabled = compiled && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512CD && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2
