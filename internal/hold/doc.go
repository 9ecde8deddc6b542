// Package hold is the front end for the Go SDK. It turns a call such as read.Get into a request for package reader.
//
// A call must return at once, with outputs that are still pending. So each has two parts. One runs on the caller's
// goroutine, and the other on a goroutine of its own. To follow a Get, read these functions in this order:
//
//	Get                  object.go    calls the getter, and returns its resource
//	holdGetter           getter.go    gives the getter an ID that is still pending, which holds its read back
//	objectCall.request   object.go    in the background from here on: waits for the ID, the upstreams and the provider
//	reader.Resolve                    decides, checks and waits, and has the source fetch the object
//	heldGetter.Send      getter.go    settles the ID, at which the SDK sends the read
//	objectCall.publish   publish.go   settles the outputs that the program holds
//
// Find, Keep and Gone take the same way. Lookups, lists and After have no getter, and end in one output.
package hold

import "errors"

// ErrNilFunc is for a function argument that is nil.
var ErrNilFunc = errors.New("the function is nil: pass one")
