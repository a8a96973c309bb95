//go:build !purego

package vector

const compiled = true
