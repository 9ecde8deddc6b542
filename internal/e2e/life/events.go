package life

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// event is one thing that happens to a stack. Unless its kind says otherwise, it is a preview, an up and another preview.
type event struct {
	name string
	// follows names an event that leaves work for this one, so that neither runs without the other.
	follows string
	kind    kind
	// change edits the program for one recipe, and changeStack edits the rest of it.
	change      func(*Subject)
	changeStack func(*Script)
	// flags returns those of both the preview and the up.
	flags func(*life) []string
}

// kind is how an event differs from a plain up. It is zero for one that does not.
type kind int

const (
	// catchesUp may have steps that no change of its own explains: it starts the stack, or ends what another event began.
	catchesUp kind = iota + 1
	// fails has only an up, in which every upstream changes and then another resource fails.
	fails
	// leavesOut has a program in which every Spec has changed, but its up deploys none of that.
	leavesOut
	// leavesUsers deploys the upstreams alone, so the next preview may have steps for what uses a value.
	leavesUsers
	// planned holds its up to the plan that its preview has saved.
	planned
	destroys
)

// events is a stack's life, in turn.
var events = []event{
	{name: "first", kind: catchesUp},
	{name: "same"},
	{name: "label", change: func(s *Subject) { s.Label++ }},
	{name: "spec", change: newSpec},
	{name: "replace", change: func(s *Subject) { s.Spec++; s.Life++ }, flags: (*life).replaceUpstreams},
	{name: "failure", kind: fails, change: newSpec},
	{name: "repair", follows: "failure", kind: catchesUp},
	{name: "target-other", kind: leavesOut, changeStack: func(s *Script) { s.Bystander++ }, flags: always("--target", "**::bystander")},
	{name: "target-upstream", kind: leavesUsers, change: newSpec, flags: (*life).targetUpstreams},
	{name: "untargeted", follows: "target-upstream", kind: catchesUp},
	{name: "plan", kind: planned, change: func(s *Subject) {
		if !s.Steady {
			s.Spec++
		}
	}},
	{name: "refresh", flags: always("--refresh")},
	{name: "move", changeStack: func(s *Script) { s.Moved = true }},
	{name: "destroy", kind: destroys},
}

func newSpec(s *Subject) { s.Spec++ }

func always(flags ...string) func(*life) []string { return func(*life) []string { return flags } }

// replaceUpstreams leaves out an upstream that is a component: see [Revision].
func (l *life) replaceUpstreams() []string {
	var flags []string
	resources := l.Stack.Resources()
	for _, s := range l.taking() {
		if r := resources[s.Upstream()]; r.Custom {
			flags = append(flags, "--replace", string(r.URN))
		}
	}
	return flags
}

// targetUpstreams has the bystander too, or a stack with no upstream would get a full up.
func (l *life) targetUpstreams() []string {
	flags := []string{"--target", "**::bystander"}
	for _, r := range l.Stack.Deployment().Resources {
		if slices.ContainsFunc(l.taking(), func(s *subject) bool { return s.isUpstream(r.URN.Name()) }) {
			flags = append(flags, "--target", string(r.URN))
		}
	}
	return flags
}

// flagsFor returns the flags of an event's preview, and those of its up.
func (l *life) flagsFor(e event) (preview, up []string) {
	if e.kind == planned {
		plan := filepath.Join(l.Stack.Dir, "plan.json")
		return []string{"--save-plan", plan}, []string{"--plan", plan}
	}
	if e.flags != nil {
		up = e.flags(l)
	}
	return up, up
}

// EventNames returns the names of all events, in turn.
func EventNames() []string {
	var names []string
	for _, e := range events {
		names = append(names, e.name)
	}
	return names
}

// choose returns the named events, with the first and with any that must go with them. No names mean all events.
func choose(names []string) ([]event, error) {
	if len(names) == 0 {
		return events, nil
	}
	wanted := map[string]bool{events[0].name: true}
	for _, name := range names {
		i := slices.Index(EventNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("%q is no event: use some of %s", name, strings.Join(EventNames(), ", "))
		}
		wanted[name] = true
		if events[i].follows != "" {
			wanted[events[i].follows] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return !wanted[e.name] && !wanted[e.follows] }), nil
}
