package wait

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A status is shown when the reason changes, at most every minStatus, and at least every maxStatus.
const (
	minStatus = time.Second
	maxStatus = 10 * time.Second
)

type progressKey struct{}

type progress struct {
	last    atomic.Pointer[string]
	changed chan struct{}
}

func newProgress(reason string) *progress {
	p := &progress{changed: make(chan struct{}, 1)}
	if reason != "" {
		p.set(reason)
	}
	return p
}

// Report gives the latest reason of a try that is still blocked.
func Report(ctx context.Context, reason string) {
	if p, ok := ctx.Value(progressKey{}).(*progress); ok && ctx.Err() == nil {
		p.set(reason)
	}
}

// Quiet returns a context in which Report does nothing, for work that runs beside a try.
func Quiet(ctx context.Context) context.Context { return context.WithValue(ctx, progressKey{}, nil) }

func (p *progress) set(reason string) {
	if old := p.last.Swap(&reason); old == nil || *old != reason {
		select {
		case p.changed <- struct{}{}:
		default:
		}
	}
}

func (p *progress) reason() string {
	if last := p.last.Load(); last != nil {
		return *last
	}
	return "no answer yet"
}

// show calls status until stop, which waits for a call in progress.
func (p *progress) show(since time.Time, status func(time.Duration, string)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
				return
			case <-p.changed:
			case <-time.After(maxStatus - minStatus):
			}
			status(time.Since(since), p.reason())
			sleep(ctx, minStatus)
		}
	})
	return func() {
		cancel()
		wg.Wait()
	}
}
