//go:build cgo && !linux

package sqlengine

// LimitProcess works only on Linux.
func (e *Engine) LimitProcess(int64) (lift func(), err error) { return func() {}, nil }
