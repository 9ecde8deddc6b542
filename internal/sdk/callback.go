package sdk

import (
	"runtime"
	"slices"
	"strings"
)

// The SDK tells no one that it is running a callback, so the functions here look at the goroutine's stack.
// They cannot see a callback that has started another goroutine.

// InApply reports whether the caller runs inside the callback of an ApplyT, or of one of the Apply functions of pulumix.
func InApply() bool {
	const sdk = "github.com/pulumi/pulumi/sdk/v3/go/"
	return IsCalledFrom(sdk+"internal.(*OutputState).applyTWithApplier", sdk+"pulumix.Apply")
}

// nearStart is how far from the start of a goroutine IsCalledFrom looks, in calls.
const nearStart = 6

// IsCalledFrom reports whether the caller's goroutine began in a function whose full name starts with one of the prefixes.
func IsCalledFrom(prefixes ...string) bool {
	counters := make([]uintptr, 64)
	count := runtime.Callers(0, counters)
	for count == len(counters) {
		counters = make([]uintptr, 2*count)
		count = runtime.Callers(0, counters)
	}
	frames := runtime.CallersFrames(slices.Clone(counters[max(0, count-nearStart):count]))
	for {
		frame, more := frames.Next()
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
			return true
		}
		if !more {
			return false
		}
	}
}
