// Package reader carries out reads. It collects facts, has package rule decide, and does as it is told.
//
// To follow a read from Get to its outputs, take the files in this order:
//
//	get.go      the caller's part: Get calls the getter, and returns the resource at once
//	hold.go     how the getter's read is held back, by an ID that is still pending
//	object.go   the rest runs on a goroutine: it settles the ID, and has the request decided
//	gather.go   the facts about upstreams and the provider
//	check.go    the checks of the object, which wait.go repeats
//	release.go  the read is sent, its reply is checked, and its outputs are published
//
// Find and Keep take the same way. Lookup and Func, in fetch.go, have no read to hold: their last check gives the value.
package reader

import "errors"

// ErrNilFunc is for a function argument that is nil.
var ErrNilFunc = errors.New("the function is nil: pass one")
