//go:build !purego

package csvscan

func vectorKernels() []Kernel {
	return []Kernel{{"neon", classifyNEON, nil, flattenPortable, squeezePortable, nil}}
}

//go:noescape
func classifyNEON(data []byte, delimiter byte, masks *strip) bool
