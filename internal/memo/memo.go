// Package memo remembers the answers to questions that are asked once.
package memo

import (
	"runtime"
	"sync"
	"weak"
)

// Map holds one answer for each key. The zero Map is empty, and is safe for concurrent use.
type Map[K comparable, V any] struct {
	mu      sync.Mutex // owns answers
	answers map[K]func() (V, error)
}

// Get returns what ask gave on the first call for key.
func (m *Map[K, V]) Get(key K, ask func() (V, error)) (V, error) {
	m.mu.Lock()
	answer, ok := m.answers[key]
	if !ok {
		if m.answers == nil {
			m.answers = map[K]func() (V, error){}
		}
		answer = sync.OnceValues(ask)
		m.answers[key] = answer
	}
	m.mu.Unlock()
	return answer()
}

// Value is a [Map] with one key.
type Value[V any] struct{ m Map[struct{}, V] }

// Get returns what ask gave on the first call.
func (v *Value[V]) Get(ask func() (V, error)) (V, error) { return v.m.Get(struct{}{}, ask) }

// Beside holds a V for each *K, for as long as that is in use elsewhere. A V must not refer to its key.
type Beside[K, V any] struct{ values sync.Map }

// Of returns the value of key, which starts as the zero V.
func (b *Beside[K, V]) Of(key *K) *V {
	handle := weak.Make(key)
	v, known := b.values.LoadOrStore(handle, new(V))
	if !known {
		runtime.AddCleanup(key, func(handle weak.Pointer[K]) { b.values.Delete(handle) }, handle)
	}
	return v.(*V)
}
