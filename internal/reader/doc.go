// Package reader is the life of a read. It gathers the facts, has package rule
// decide, looks or waits as it is told, and releases the result.
package reader

import "errors"

// ErrNilFunc is for a function argument that is nil.
var ErrNilFunc = errors.New("the function is nil: pass one")

var errNilContext = errors.New("the context is nil: pass the program's")
