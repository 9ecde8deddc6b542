package wait

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/rule"
)

func TestGraceStartsOverWhenTheObjectStopsBeingReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := Loop{Since: start, Timeout: time.Hour, Grace: Grace, Crowd: &Crowd{}}.Run(t.Context(), func(context.Context) error {
			if since := time.Since(start); since > 20*time.Second && since < time.Minute {
				return NotYetf("rolling out")
			}
			return &NotYet{Reason: "old", Saw: rule.Lagging}
		})
		assert.Equal(t, &Timeout{Reason: "old", Saw: rule.Lagging}, err)
		assert.InDelta(t, (time.Minute + Grace).Seconds(), time.Since(start).Seconds(), 3)
	})
}
