package inproc

import (
	"fmt"
	"io"
	"slices"
	"strings"

	cli "github.com/pulumi/pulumi/pkg/v3/backend/display"
	"github.com/pulumi/pulumi/pkg/v3/display"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Result is what one run did.
type Result struct {
	// Err is set if the run failed.
	Err error
	// Broken is set if it hung, or wrote a snapshot that fails its integrity check.
	Broken error
	Plan   *deploy.Plan

	preview bool
	events  []engine.Event
}

func payloads[P any](r *Result) []P {
	var found []P
	for _, e := range r.events {
		if p, ok := e.Payload().(P); ok {
			found = append(found, p)
		}
	}
	return found
}

func (r *Result) messages(ephemeral bool) []string {
	var lines []string
	for _, d := range payloads[engine.DiagEventPayload](r) {
		if text := strings.TrimSpace(colors.Never.Colorize(d.Message)); d.Ephemeral == ephemeral && text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

// Messages are the diagnostics that stay on the screen, in order.
func (r *Result) Messages() []string { return r.messages(false) }

// Statuses are the ephemeral lines, in order.
func (r *Result) Statuses() []string { return r.messages(true) }

// Log is all the messages, and the run's error.
func (r *Result) Log() string {
	lines := r.Messages()
	if r.Err != nil {
		lines = append(lines, r.Err.Error())
	}
	return strings.Join(lines, "\n")
}

// Changes lists the steps that change the cloud, such as "create api", sorted.
func (r *Result) Changes() []string {
	var changes []string
	for _, e := range payloads[engine.ResourcePreEventPayload](r) {
		m := e.Metadata
		switch m.Op {
		case deploy.OpCreate, deploy.OpUpdate, deploy.OpReplace, deploy.OpDelete:
			if m.Res.Custom && !m.Res.External && !strings.HasPrefix(m.URN.Name(), "default") {
				changes = append(changes, fmt.Sprintf("%s %s", m.Op, m.URN.Name()))
			}
		}
	}
	slices.Sort(changes)
	return changes
}

// StepsOf lists the steps that the CLI shows for resources of any kind whose names have part in them, sorted.
func (r *Result) StepsOf(part string) []string {
	var steps []string
	for _, e := range payloads[engine.ResourcePreEventPayload](r) {
		if m := e.Metadata; strings.Contains(m.URN.Name(), part) && !slices.Contains([]display.StepOp{deploy.OpSame, deploy.OpRead, deploy.OpRefresh}, m.Op) {
			steps = append(steps, fmt.Sprintf("%s %s", m.Op, m.URN.Name()))
		}
	}
	slices.Sort(steps)
	return steps
}

// Summary is the count of changes that the CLI prints last, without the unchanged and the read.
func (r *Result) Summary() map[string]int {
	counts := map[string]int{}
	for _, e := range payloads[engine.SummaryEventPayload](r) {
		for op, n := range e.ResourceChanges {
			if op != deploy.OpSame && op != deploy.OpRead && n > 0 {
				counts[string(op)] = n
			}
		}
	}
	return counts
}

// Inputs returns what the program sent for a resource.
func (r *Result) Inputs(name string) property.Map {
	for _, e := range payloads[engine.ResourcePreEventPayload](r) {
		if m := e.Metadata; m.URN.Name() == name && m.New != nil {
			return resource.FromResourcePropertyMap(m.New.State.Inputs)
		}
	}
	return property.Map{}
}

// Output returns a stack output, with its flags.
func (r *Result) Output(name string) property.Value { return r.Outputs().Get(name) }

// Outputs returns the stack's outputs.
func (r *Result) Outputs() property.Map {
	var outputs property.Map
	for _, e := range payloads[engine.ResourceOutputsEventPayload](r) {
		if m := e.Metadata; m.Type == "pulumi:pulumi:Stack" && m.New != nil {
			outputs = resource.FromResourcePropertyMap(m.New.State.Outputs)
		}
	}
	return outputs
}

// Print writes what the CLI prints when its output is not a terminal. With diff, that is --diff.
func (r *Result) Print(w io.Writer, diff bool) {
	opts := cli.Options{
		Color: colors.Never, Stdout: w, Stderr: w, ShowReads: true,
		SuppressProgress: true, SuppressPermalink: true, SuppressTimings: true, DeterministicOutput: true,
	}
	events, done := make(chan engine.Event), make(chan bool)
	if diff {
		go cli.ShowDiffEvents("", events, done, opts)
	} else {
		go cli.ShowProgressEvents("", apitype.UpdateUpdate, tokens.MustParseStackName(stackName), project, "",
			events, done, opts, r.preview)
	}
	for _, e := range r.events {
		if e.Type != engine.CancelEvent && !e.Internal() {
			events <- e
		}
	}
	events <- engine.NewCancelEvent()
	<-done
}
