package reader

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/secrecy"
	"github.com/readafter/readafter/internal/wait"
)

// script is a source whose checks give the results in turn. The last one repeats.
type script struct {
	results []error
	found   string
	reply   rule.Reply

	mu     sync.Mutex // owns the rest
	checks int
	orders []Order
}

func (s *script) Check(context.Context, Look) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checks++
	return s.found, s.results[min(s.checks, len(s.results))-1]
}

func (s *script) Fetch(_ context.Context, order Order) (Reply, error) {
	s.orders = append(s.orders, order)
	return Reply{Kind: s.reply, Object: Object{Outputs: resource.PropertyMap{"value": resource.NewProperty("live")}}}, nil
}

// stack has the upstreams as they are given. The pipeline asks it for nothing else in these tests.
type stack struct {
	Stack
	targeted bool
}

func (stack) Foresee(upstreams []rule.Upstream, _ string) ([]rule.Upstream, error) {
	return upstreams, nil
}
func (stack) RenewWitness(context.Context) error                { return nil }
func (stack) Secrets([]rule.Upstream) (secrecy.Set, error)      { return nil, nil }
func (s stack) IsTargetedRun(error) (bool, resource.URN, error) { return s.targeted, "urn:trial", nil }

func follows(state rule.State) []rule.Upstream {
	return []rule.Upstream{{URN: "urn:api", Label: `"api"`, State: state}}
}

func requestFor(t *testing.T, facts rule.Facts, source Source) Request {
	limit, err := NewLimit(time.Minute)
	require.NoError(t, err)
	facts.HasID = facts.Unknown == ""
	return Request{
		Label: Label{Name: "live", Type: "cloud:index:Thing", ID: "a"}, Facts: facts, Source: source, Awaits: "it to exist", Asks: Provider, Stack: stack{},
		Waiting: Waiting{Limit: limit, Crowd: &wait.Crowd{}, Begin: func() func() { return func() {} }, Show: func(string) {}},
	}
}

var (
	errFault   = wait.Unsuref("503")
	errUnready = wait.NotYetf("Ready=False")
	errDenied  = errors.New("permission denied")
)

func TestThePipeline(t *testing.T) {
	const nothing = rule.SendNothing
	miss := wait.ErrMissing
	for situation, row := range map[string]struct {
		facts  rule.Facts
		checks []error
		reply  rule.Reply
		change func(*Request)

		// action is rule.Fail unless it is given. tries is -1 where it depends on the pauses.
		action  rule.Action
		failure string
		tries   int
		sent    rule.Sending
	}{
		"a plain read is not checked": {action: rule.Read, sent: rule.SendID},
		"a secret ID goes nowhere":    {facts: rule.Facts{IDSecret: true, Waits: true}, failure: "the ID is secret", sent: nothing},
		"a preview behind a creation registers the read, and checks nothing": {
			facts: rule.Facts{Preview: true, Waits: true, Unknown: "its ID", Upstreams: follows(rule.Pending)}, action: rule.Defer, sent: rule.SendUnknownMarker,
		},
		"a wait outlasts a miss, a fault and an unready object": {
			facts: rule.Facts{Waits: true}, checks: []error{miss, errFault, errUnready, nil}, action: rule.Read, tries: 4, sent: rule.SendID,
		},
		"a preview checks once": {
			facts: rule.Facts{Waits: true, Preview: true}, checks: []error{miss, nil}, action: rule.Defer, tries: 1, sent: rule.SendUnknownMarker,
		},
		"time ends a wait with an error, and never with a read": {
			facts: rule.Facts{Waits: true}, checks: []error{errUnready}, failure: "timed out after 1m0s waiting for it to exist\n  last reason: Ready=False", tries: -1,
		},
		"a final error ends a wait at once": {facts: rule.Facts{Waits: true}, checks: []error{miss, errDenied}, failure: "permission denied", tries: 2},
		"unless the user has named it": {
			facts: rule.Facts{Waits: true}, checks: []error{errDenied, nil}, action: rule.Read, tries: 2, sent: rule.SendID,
			change: func(r *Request) {
				r.Waiting.RetryIf = []func(error) bool{func(err error) bool { return errors.Is(err, errDenied) }}
			},
		},
		"a controller that has given up fails an up, with the explanation": {
			facts: rule.Facts{Waits: true}, checks: []error{miss, wait.GivenUpf("it has failed")}, failure: "it has failed\n  no such issuer", tries: 2,
			change: func(r *Request) {
				r.Explain = func(context.Context, Look) []string { return []string{"no such issuer"} }
			},
		},
		"the guard ends a wait": {
			facts: rule.Facts{Waits: true}, checks: []error{miss}, failure: "the producer has failed", tries: -1,
			change: func(r *Request) {
				r.Guard = func(context.Context, Look) error { return wait.GivenUpf("the producer has failed") }
			},
		},
		"the object is not looked at before its producer has caught up": {
			facts: rule.Facts{Waits: true}, checks: []error{nil}, failure: "waiting for its producer",
			change: func(r *Request) {
				r.Before = []Check{{What: "its producer", Try: func(context.Context, Look) error { return errUnready }}}
			},
		},
		"Find gives nil for a miss": {facts: rule.Facts{Kind: rule.Find, OnMiss: rule.MissIsNil}, checks: []error{miss}, action: rule.UseFallback, tries: 1},
		"Find tries a fault again, and never takes it for a miss": {
			facts: rule.Facts{Kind: rule.Find, OnMiss: rule.MissIsNil}, checks: []error{errFault}, failure: "cannot tell whether the object exists: 503", tries: 3,
		},
		"Find gives nil if the object goes between the check and the read": {
			facts: rule.Facts{Kind: rule.Find, OnMiss: rule.MissIsNil}, checks: []error{nil}, reply: rule.NoOutputs, action: rule.UseFallback, tries: 1, sent: rule.SendID,
		},
		"an empty reply never reaches the program":       {reply: rule.NoOutputs, failure: "it does not exist", sent: rule.SendID},
		"a full up fails behind what it has not created": {facts: rule.Facts{Upstreams: follows(rule.Absent)}, failure: "which this run did not create"},
		"a targeted up leaves the read out": {
			facts: rule.Facts{Upstreams: follows(rule.Absent)}, action: rule.Omit, change: func(r *Request) { r.Stack = stack{targeted: true} },
		},
		"a secret input is masked in an error": {
			facts: rule.Facts{Waits: true}, checks: []error{errors.New("bad login hunter2-s3cr3t")}, failure: "bad login [secret]", tries: 1,
			change: func(r *Request) { r.Secrets = []any{"hunter2-s3cr3t"} },
		},
	} {
		t.Run(situation, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				source := &script{results: row.checks, reply: row.reply}
				request := requestFor(t, row.facts, source)
				if row.change != nil {
					row.change(&request)
				}
				result, err := Resolve(t.Context(), request)
				synctest.Wait()

				if row.action == rule.Fail {
					require.ErrorContains(t, err, row.failure)
				} else {
					require.NoError(t, err)
				}
				assert.Equal(t, row.action, result.Verdict.Action)
				assert.Equal(t, row.action == rule.Read, result.Object.Outputs != nil)
				if row.tries >= 0 {
					assert.Equal(t, row.tries, source.checks)
				}
				sent := []rule.Sending{}
				for _, order := range source.orders {
					sent = append(sent, order.Sending)
				}
				assert.Equal(t, slices.DeleteFunc([]rule.Sending{row.sent}, func(s rule.Sending) bool { return s == nothing }), sent)
			})
		})
	}
}

func TestWhatASelectorFindsIsWhatIsFetched(t *testing.T) {
	source := &script{results: []error{nil}, found: "ns/found"}
	request := requestFor(t, rule.Facts{HasOwnCheck: true}, source)
	request.Label.ID = ""
	result, err := Resolve(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, "ns/found", result.Label.ID)
	assert.Equal(t, "ns/found", source.orders[0].ID)
}

func TestAReadThatIsLeftOutBlocksItsUsers(t *testing.T) {
	request := requestFor(t, rule.Facts{LeaveOut: rule.LeftOut}, &script{})
	request.Stack = stack{targeted: true}
	result, err := Resolve(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, "urn:trial", rule.Obstacle(result.Facts.Upstreams))
}

func TestAWaitEndsWithItsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause, start := errors.New("another read has failed"), time.Now()
		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(time.Second, func() { cancel(cause) })
		_, err := Resolve(ctx, requestFor(t, rule.Facts{Waits: true}, &script{results: []error{wait.ErrMissing}}))
		require.ErrorIs(t, err, cause)
		assert.Equal(t, time.Second, time.Since(start))
	})
}
