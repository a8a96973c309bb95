//go:build cgo

package sqlengine

import "sync"

// A memo keeps some recent results, since a dashboard asks nearly the same again and again.
type memo struct {
	mutex   sync.Mutex
	most    int
	results map[string]any
}

// recall does not keep a zero result, which stands for a failure, or one with a long key.
func recall[T comparable](m *memo, key string, compute func() T) T {
	const longestKey = 16 << 10
	m.mutex.Lock()
	result, isKnown := m.results[key].(T)
	m.mutex.Unlock()
	if isKnown {
		return result
	}
	var failed T
	if result = compute(); result != failed && len(key) <= longestKey {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if len(m.results) >= m.most || m.results == nil {
			m.results = map[string]any{}
		}
		m.results[key] = result
	}
	return result
}
