package life

import (
	"slices"
)

// Check is what a cell requires. Its text is what is wrong if the cell fails.
type Check string

// The checks.
const (
	// Previews and Deploys require the command itself to pass.
	Previews Check = "the preview fails"
	Deploys  Check = "the up fails"
	// Current compares the value with [Subject.Want].
	Current Check = "the value is not current"
	// Foreseen requires the preview's steps to be the up's. The preview may have more only where a new Spec turns out to leave the value alone.
	Foreseen Check = "the preview was not the up"
	// Quiet requires an up to change a recipe's upstream only if the event did, and the rest only if the value changes.
	Quiet Check = "the up has needless steps"
	// Sound requires state to hold no dangling edge, no unknown value and no unfinished operation.
	Sound Check = "state is not sound"
	// Sealed requires that neither state nor what the CLI prints has a secret in plain text. Each secret fails only one cell.
	Sealed Check = "a secret is in plain text"
	// Settled requires the next preview to have no step and no deferral.
	Settled Check = "the next preview is not empty"
)

// Fault lists cells that are known to fail. A listed cell that passes fails the test, so whoever mends the fault must remove it.
type Fault struct {
	// Mender is the subject of the issue that mends it.
	Mender  string
	Recipes []string
	Events  []string
	Check   Check
	// On, if it is set, picks the set-ups that have the fault.
	On func(Setup) bool
}

// cell is one check of one use of a recipe, after one event.
type cell struct {
	setup  Setup
	recipe string
	event  string
	check  Check
}

func (f Fault) has(c cell) bool {
	return f.Check == c.check && slices.Contains(f.Recipes, c.recipe) && slices.Contains(f.Events, c.event) && (f.On == nil || f.On(c.setup))
}

// judge reports on a cell of the running event. An empty problem means that the cell has passed.
func (l *life) judge(s *subject, check Check, problem string) {
	l.t.Helper()
	at := cell{l.Setup, s.Recipe, l.event.name, check}
	known := slices.IndexFunc(l.Faults, func(f Fault) bool { return f.has(at) })
	switch {
	case known < 0 && problem != "":
		l.t.Errorf("%s%d/%s: %s: %s", s.Recipe, s.Copy, at.event, check, problem)
	case known >= 0 && problem == "":
		l.t.Errorf("%s%d/%s passes, but the known faults say that %s: remove that cell from %q", s.Recipe, s.Copy, at.event, check, l.Faults[known].Mender)
	case known >= 0:
		l.t.Logf("%s%d/%s has a known fault: %s", s.Recipe, s.Copy, at.event, check)
	}
}
