// Package idle tells when a Pulumi run can get no further by itself.
//
// The SDK does not say who waits for an output, so a cycle through a component shows
// only as a run in which everything waits. This package finds that in a dump of the
// goroutines: no request is with the engine, and no body, callback or wait is at work.
package idle

import (
	"cmp"
	"sync"
	"time"
)

const (
	sdkPath = "github.com/pulumi/pulumi/sdk/v3/go/"
	ourPath = "github.com/readafter/readafter/"
	// fresh is how long a sample serves. A dump stops the world, so many waiters share one.
	fresh = 40 * time.Millisecond
)

// The functions that mark a goroutine as a run's body, as part of some run, and as waiting for other parts of it.
var (
	bodies  = []string{sdkPath + "pulumi.RunWithContext(", sdkPath + "pulumi.construct("}
	members = []string{sdkPath + "pulumi.", sdkPath + "internal.", ourPath + "internal/reader."}
	parked  = []string{
		sdkPath + "internal.(*OutputState).awaitOnce(", bodyEnd, sdkPath + "internal.(*WorkGroup).Wait(",
		ourPath + "internal/sdk.Await(", ourPath + "internal/idle.",
	}
)

const bodyEnd = sdkPath + "pulumi.(*Context).wait("

// Sample is a run at one moment.
type Sample struct {
	// Stalled is true if all that is known to be part of the run waits for an output.
	Stalled bool
	// Sleeper is true if a goroutine that the program started is asleep, and so may yet settle one.
	Sleeper bool
	// Returned is true if the program's body has returned.
	Returned bool
}

// Watch samples one run. The zero Watch is ready for use.
type Watch struct {
	mu sync.Mutex // owns the rest
	// body is the goroutine of the run's body, and kin one that may descend from it. Each is 0 until it is known.
	body, kin int
	last      Sample
	at        time.Time
}

// Note tells w of a goroutine that calls the library, so that it can tell its run from others in the process.
func (w *Watch) Note() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.body != 0 {
		return
	}
	for id, g := range parse(dump(false)) {
		if w.kin = g.creator; g.in(bodies) {
			w.body = id
		}
	}
}

// Sample looks at the run.
func (w *Watch) Sample() Sample {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.at) < fresh {
		return w.last
	}
	all := parse(dump(true))
	if w.body == 0 {
		w.body = cmp.Or(all.bodyOf(w.kin), all.onlyBody())
	}
	s := Sample{Stalled: true, Returned: all[w.body].in([]string{bodyEnd})}
	for id, g := range all {
		// A goroutine whose creator has ended may be of any run, so it counts.
		switch body := all.bodyOf(id); {
		case body != 0 && w.body != 0 && body != w.body:
		case g.busy():
			s.Stalled = false
		case body != 0 && g.state == "sleep":
			s.Sleeper = true
		}
	}
	w.last, w.at = s, time.Now()
	return s
}

// Pause sleeps for d, and is true unless done closed first. A goroutine that pauses here is not at work.
func Pause(done <-chan struct{}, d time.Duration) bool {
	select {
	case <-done:
		return false
	case <-time.After(d):
		return true
	}
}
