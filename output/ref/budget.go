package ref

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/readafter/readafter/internal/value"
)

const maxTreeBytes = 128 << 20

var errTreeBytes = fmt.Errorf("the tree holds more than %d MiB of text, with what its references bring in: split it", maxTreeBytes>>20)

// budget is what a tree may still take. Its leaves share it, as their values arrive.
type budget struct {
	mu    sync.Mutex // owns the rest, once there are leaves
	parts value.Budget
	bytes int
	// err is that of the first limit that was passed.
	err error
}

// spend accounts for one part.
func (b *budget) spend(depth, bytes int) error {
	if b.err == nil {
		b.err = b.parts.Spend(depth)
	}
	if b.bytes += bytes; b.err == nil && b.bytes > maxTreeBytes {
		b.err = errTreeBytes
	}
	return b.err
}

// count accounts for a tree before anything is built, with the plain values that it refers to. Those have no scope.
func (b *budget) count(v reflect.Value, s Scope, depth int) error {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if err := b.spend(depth, 0); err != nil {
		return err
	}
	switch v.Kind() {
	case reflect.String:
		return b.countText(v.String(), s, depth)
	case reflect.Pointer:
		return b.count(v.Elem(), s, depth+1)
	case reflect.Map, reflect.Slice, reflect.Array:
		for key, e := range v.Seq2() {
			if b.measure(key, depth); b.count(e, s, depth+1) != nil {
				break
			}
		}
	}
	return b.err
}

func (b *budget) countText(text string, s Scope, depth int) error {
	if b.measure(reflect.ValueOf(text), depth); b.err != nil || s == nil || !strings.Contains(text, opening) {
		return b.err
	}
	pieces, _ := parse(text) // A bad one fails only its leaf.
	for _, p := range pieces {
		if p.path == nil {
			continue
		}
		root, _, _ := value.Descend(s, p.path, false)
		if len(pieces) > 1 {
			b.measure(reflect.ValueOf(root), depth)
		} else if b.count(reflect.ValueOf(root), nil, depth) != nil {
			break
		}
	}
	return b.err
}

// take accounts for the value that get gives. One runs at a time, and none once a limit is passed, so memory stays within it.
// A nil budget has no limit.
func (b *budget) take(get func() (any, error)) (any, error) {
	if b == nil {
		return get()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return nil, b.err
	}
	v, err := get()
	if err != nil {
		return nil, err
	}
	b.measure(reflect.ValueOf(v), 0)
	return v, b.err
}

// measure spends on what is under v. Its own part is paid for, by the reference.
func (b *budget) measure(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Interface:
		b.measure(v.Elem(), depth)
	case reflect.Pointer:
		if v.Elem().Kind() == reflect.String {
			b.measure(v.Elem(), depth)
		}
	case reflect.String:
		if b.bytes += v.Len(); b.bytes > maxTreeBytes {
			b.err = errTreeBytes
		}
	case reflect.Map, reflect.Slice, reflect.Array:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			_ = b.spend(depth, v.Len())
			return
		}
		for key, e := range v.Seq2() {
			if b.spend(depth+1, 0) != nil {
				return
			}
			b.measure(key, depth+1)
			b.measure(e, depth+1)
		}
	}
}
