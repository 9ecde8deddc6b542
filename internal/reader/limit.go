package reader

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/readafter/readafter/internal/redact"
)

const (
	maxWaitVariable = "READAFTER_MAX_WAIT"
	defaultTimeout  = 10 * time.Minute
	// firstCheckTime is the least that our own first check gets, so that a short wait cannot fail an
	// object that is there while its provider starts. Under the variable it gets leastTime.
	firstCheckTime = time.Minute
	leastTime      = 5 * time.Second
	// userTime is what a user's condition gets in a preview, and at the deadline.
	userTime = 10 * time.Second
)

// limit is how long a request may wait.
type limit struct {
	timeout time.Duration
	// most is the variable's value, or 0. capped is true if it has cut the timeout.
	most   time.Duration
	capped bool
}

func newLimit(asked time.Duration) (limit, error) {
	l := limit{timeout: cmp.Or(asked, defaultTimeout)}
	text := strings.TrimSpace(os.Getenv(maxWaitVariable))
	if text == "" {
		return l, nil
	}
	most, err := time.ParseDuration(text)
	if err != nil || most <= 0 {
		return l, fmt.Errorf("%s is %s: set it to a duration such as 30s, or unset it", maxWaitVariable, redact.Quote(text))
	}
	return limit{timeout: min(most, l.timeout), most: most, capped: most < l.timeout}, nil
}

// first is what a step gets in the first check. If a wait follows, that can take over.
func (l limit) first(s step, waitFollows bool) time.Duration {
	switch {
	case s.patience > 0:
		return s.patience
	case l.most > 0 && l.most < firstCheckTime:
		return max(l.most, leastTime)
	case waitFollows:
		return firstCheckTime
	}
	return max(l.timeout, firstCheckTime)
}

// last is what a step gets for its check at the deadline.
func (l limit) last(s step) time.Duration {
	if s.patience > 0 {
		return min(max(l.timeout, time.Second), userTime)
	}
	return min(max(l.timeout, leastTime), firstCheckTime/2)
}
