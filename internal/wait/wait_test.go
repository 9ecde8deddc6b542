package wait

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBacksOffWithJitterUntilTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var tries []time.Time
		err := Loop{Since: start, Timeout: time.Minute, Crowd: &Crowd{}}.Run(t.Context(), func(context.Context) error {
			tries = append(tries, time.Now())
			return NotYetf("try %d", min(len(tries), 9))
		})
		assert.Equal(t, &Timeout{Reason: "try 9"}, err)
		assert.Equal(t, time.Minute, time.Since(start))
		assert.Less(t, tries[1].Sub(tries[0]), 100*time.Millisecond)
		pauses := map[time.Duration]bool{}
		for i := 7; i < len(tries); i++ {
			pause := tries[i].Sub(tries[i-1])
			assert.InDelta(t, 1.25, pause.Seconds(), 0.25)
			pauses[pause] = true
		}
		assert.Greater(t, len(pauses), 20)
	})
}

func TestACrowdIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			crowd Crowd
			tries atomic.Int64
			wg    sync.WaitGroup
		)
		for range 400 {
			wg.Go(func() {
				_ = Loop{Since: time.Now(), Timeout: time.Minute, Crowd: &crowd}.Run(t.Context(), func(context.Context) error {
					tries.Add(1)
					return ErrMissing
				})
			})
		}
		time.Sleep(30 * time.Second)
		tries.Store(0)
		wg.Wait()
		assert.LessOrEqual(t, tries.Load(), int64(30*crowdRate))
		assert.Zero(t, crowd.size.Load())
	})
}

func TestEndsEvenIfTheTryIgnoresItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause, stuck := errors.New("another read failed"), make(chan struct{})
		defer close(stuck)
		try := func(ctx context.Context) error {
			Report(ctx, "watching")
			<-stuck
			return nil
		}
		assert.Equal(t, &Timeout{Reason: "watching"}, Loop{Since: time.Now(), Timeout: time.Second, Crowd: &Crowd{}}.Run(t.Context(), try))

		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(time.Second, func() { cancel(cause) })
		start := time.Now()
		require.ErrorIs(t, Loop{Crowd: &Crowd{}}.Run(ctx, try), cause)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestTheEndOfAWaitIsNotItsReason(t *testing.T) {
	p := newProgress("not found")
	ctx, cancel := context.WithCancel(context.WithValue(t.Context(), progressKey{}, p))
	cancel()
	Report(ctx, "the request was cancelled")
	assert.Equal(t, "not found", p.reason())
}

func TestStatusIsNeitherSilentNorChatty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown []time.Duration
		start := time.Now()
		_ = Loop{
			Since: start, Timeout: time.Minute, Crowd: &Crowd{},
			Status: func(elapsed time.Duration, _ string) { shown = append(shown, elapsed) },
		}.Run(t.Context(), func(context.Context) error { return NotYetf("%v", min(time.Since(start), 5*time.Second)) })
		require.Greater(t, len(shown), 6)
		for i := 1; i < len(shown); i++ {
			assert.GreaterOrEqual(t, shown[i]-shown[i-1], minStatus)
			assert.LessOrEqual(t, shown[i]-shown[i-1], maxStatus)
		}
	})
}

func TestACrowdThatIsReadyBeforeItsDeadlineDoesNotTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			crowd Crowd
			wg    sync.WaitGroup
		)
		start := time.Now()
		try := func(context.Context) error {
			if time.Since(start) < 22*time.Second {
				return ErrMissing
			}
			return nil
		}
		for range 1000 {
			wg.Go(func() {
				assert.NoError(t, Loop{Since: start, Timeout: 30 * time.Second, Crowd: &crowd, Last: try}.Run(t.Context(), try))
			})
		}
		wg.Wait()
	})
}

func TestTimeInAQueueIsNotHeldAgainstALook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		look := func(answer time.Duration) error {
			return Look(t.Context(), time.Minute, func(ctx context.Context) error {
				_ = Queue(ctx, func(ctx context.Context) error {
					sleep(ctx, time.Hour)
					return nil
				})
				sleep(ctx, answer)
				return nil
			})
		}
		require.NoError(t, look(59*time.Second))
		require.ErrorIs(t, look(61*time.Second), ErrSilent)
	})
}

// triesOf runs loops that never pass, and returns when each try was made.
func triesOf(ctx context.Context, loops int, timeout time.Duration, pace Pace) (tries []time.Duration) {
	var (
		crowd Crowd
		mu    sync.Mutex
		wg    sync.WaitGroup
	)
	start := time.Now()
	try := func(context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		tries = append(tries, time.Since(start))
		return ErrMissing
	}
	for range loops {
		wg.Go(func() {
			_ = Loop{Since: start, Timeout: timeout, Reason: "not found", Crowd: &crowd, Pace: pace, Last: try}.Run(ctx, try)
		})
	}
	wg.Wait()
	return tries
}

func TestOneWaitOnACloudSlowsDownAndStaysPrompt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := triesOf(t.Context(), 1, 10*time.Minute, Pace{Slows: true, Metered: true})
		assert.Less(t, len(tries), 100)
		for i := 1; i < len(tries); i++ {
			assert.LessOrEqual(t, tries[i]-tries[i-1], max(time.Second, tries[i-1]/10))
		}
	})
}

func TestWaitsOnACloudShareABudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := triesOf(t.Context(), 10, time.Minute, Pace{Slows: true, Metered: true})
		beforeTheDeadline := tries[:len(tries)-10]
		for i := budgetRate; i < len(beforeTheDeadline); i++ {
			assert.GreaterOrEqual(t, beforeTheDeadline[i]-beforeTheDeadline[i-budgetRate], 999*time.Millisecond)
		}
	})
}

func TestEveryIsTheLeastPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, []time.Duration{25 * time.Second, 50 * time.Second}, triesOf(t.Context(), 1, time.Minute, Pace{Every: 25 * time.Second}))
	})
}
