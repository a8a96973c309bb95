//go:build !linux

package large

func adviseHuge([]byte) {}
