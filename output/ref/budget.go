package ref

import (
	"fmt"
	"reflect"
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
	return b.spendBytes(bytes)
}

func (b *budget) spendBytes(bytes int) error {
	b.bytes += bytes
	if b.err == nil && b.bytes > maxTreeBytes {
		b.err = errTreeBytes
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
	b.measure(reflect.ValueOf(v), 0, nil)
	return v, b.err
}

// measure spends on what is under v, whose own part is paid for. If v is yet to be built into inputs, onText is
// called with each string that is not a key. It is nil for a value that is passed on whole, whose bytes are then no parts.
func (b *budget) measure(v reflect.Value, depth int, onText func(text string, depth int)) {
	switch v.Kind() {
	case reflect.Interface:
		b.measure(v.Elem(), depth, onText)
	case reflect.Pointer:
		if b.spend(depth+1, 0) == nil {
			b.measure(v.Elem(), depth+1, onText)
		}
	case reflect.String:
		if b.spendBytes(v.Len()) == nil && onText != nil {
			onText(v.String(), depth)
		}
	case reflect.Map, reflect.Slice, reflect.Array:
		if onText == nil && v.Type().Elem().Kind() == reflect.Uint8 {
			_ = b.spend(depth, v.Len())
			return
		}
		for key, e := range v.Seq2() {
			if b.spend(depth+1, 0) != nil {
				return
			}
			b.measure(key, depth+1, nil)
			b.measure(e, depth+1, onText)
		}
	}
}
