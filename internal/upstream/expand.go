package upstream

import (
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/idle"
	"github.com/readafter/readafter/internal/sdk"
)

const (
	// A run is sampled this often while a component is awaited, and more slowly as that goes on.
	firstSample = 100 * time.Millisecond
	slowSample  = time.Second
	// A run that has been stalled this long goes on without the rest of an inherited component.
	shortStall = 250 * time.Millisecond
	// longStall is for a verdict that fails the run, and for a run in which something sleeps.
	longStall = 10 * time.Second
	// overdue is when to say what is awaited, as a cycle may hide behind other work.
	overdue = time.Minute
)

// Expander waits for what is under components, and sees when that would never end.
type Expander struct {
	Ctx   *pulumi.Context
	Watch *idle.Watch
}

// members returns the URNs that a dependency on component comes to. whole is false if
// one of them waits for the read, which is an error where the user named the component.
func (e *Expander) members(reader string, component pulumi.Resource, label string, named bool) (urns []resource.URN, whole bool, err error) {
	remote, err := sdk.IsRemote(component)
	if err != nil {
		return nil, false, err
	}
	var (
		found  []resource.URN
		failed error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		found, failed = sdk.Expand(e.Ctx, component)
	}()
	var waited, stalled time.Duration
	for pause := firstSample; idle.Pause(done, pause); pause = min(slowSample, max(firstSample, waited/10)) {
		now := e.Watch.Sample()
		if waited, stalled = waited+pause, stalled+pause; !now.Stalled {
			stalled = 0
		}
		switch {
		// What a program adds under a remote component cannot have gone into that component's outputs.
		case !named && (stalled >= shortStall && !now.Sleeper || stalled >= longStall || remote && waited >= longStall):
			return nil, false, nil
		case stalled >= longStall && !now.Sleeper:
			return nil, false, fmt.Errorf("there is a cycle: it depends on %s, and something under that waits for the read\n"+
				"  depend on the resources that the read needs, or give what uses it another parent", label)
		case waited >= overdue && waited-pause < overdue:
			_ = e.Ctx.Log.Info(fmt.Sprintf("%s still waits for all that is under %s: if any of that uses the read, this is a cycle", reader, label), nil)
		}
	}
	return found, true, failed
}
