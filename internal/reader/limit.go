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
	// userTime is what a user's condition gets in a preview, and what any of the user's code gets at the deadline.
	userTime = 10 * time.Second
)

// Limit is how long a request may wait.
type Limit struct {
	timeout time.Duration
	// most is the variable's value, or 0. capped is true if it has cut the timeout.
	most   time.Duration
	capped bool
}

// NewLimit returns the limit of a request that has asked for a timeout, or for none with 0. READAFTER_MAX_WAIT may cut it.
func NewLimit(asked time.Duration) (Limit, error) {
	l := Limit{timeout: cmp.Or(asked, defaultTimeout)}
	text := strings.TrimSpace(os.Getenv(maxWaitVariable))
	if text == "" {
		return l, nil
	}
	most, err := time.ParseDuration(text)
	if err != nil || most <= 0 {
		return l, fmt.Errorf("%s is %s: set it to a duration such as 30s, or unset it", maxWaitVariable, redact.Quote(text))
	}
	return Limit{timeout: min(most, l.timeout), most: most, capped: most < l.timeout}, nil
}

// first returns how long the first try of a check may take. If a wait follows, that can take over.
func (l Limit) first(asks Answerer, waitFollows bool) time.Duration {
	switch {
	case asks == Condition:
		return min(userTime, l.timeout)
	case asks == Function:
		return l.timeout
	case l.most > 0 && l.most < firstCheckTime:
		return max(l.most, leastTime)
	case waitFollows:
		return firstCheckTime
	}
	return max(l.timeout, firstCheckTime)
}

// last returns how long the try at the deadline may take.
func (l Limit) last(asks Answerer) time.Duration {
	if asks.isUsers() {
		return min(max(l.timeout, time.Second), userTime)
	}
	return min(max(l.timeout, leastTime), firstCheckTime/2)
}
