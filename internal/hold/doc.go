// Package hold is the front end for the Go SDK. It turns a call such as read.Get into a request for package reader.
//
// A call must return at once, with outputs that are still pending. So each has two parts. One runs on the caller's
// goroutine, and the other on a goroutine of its own. To follow a read.Get, read these functions in this order:
//
//	Start                object.go    calls the getter with an ID that is still pending, which holds its read back
//	heldGetter.takeOver  getter.go    swaps the outputs of the getter's resource for ours, which read.Get then returns
//	ObjectCall.Finish    object.go    runs the rest, in the background
//	ObjectCall.request   object.go    waits for the ID, the upstreams and the provider
//	reader.Resolve                    decides, checks and waits, and has the source fetch the object
//	heldGetter.Send      getter.go    settles the ID, at which the SDK sends the read
//	ObjectCall.publish   publish.go   settles the outputs that the program holds
//
// Find, Keep and Gone take the same way. Lookups, lists and After have no getter, and end in one output.
package hold

import "errors"

// ErrNilFunc is for a function argument that is nil.
var ErrNilFunc = errors.New("the function is nil: pass one")
