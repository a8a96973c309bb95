//go:build !purego

package csvscan

func vectorKernels() []Kernel {
	return []Kernel{{"neon", classifyNEON, flattenPortable, nil}}
}

//go:noescape
func classifyNEON(data []byte, delimiter byte, blocks []block) bool
