package life

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/cli"
)

// Row is one stack, and what lives in it.
type Row struct {
	Setup    Setup
	Stack    *cli.Stack
	Language Language
	Subjects []Subject
	Faults   []Fault
	// Events names those to run, or is empty for all. The first up always runs.
	Events []string
	// Pause stops the controllers that the test plays, until resume is called. So reads are still waiting when an up fails.
	Pause func() (resume func())
	// Verbose logs all that each command prints.
	Verbose bool
}

// life is a row while it runs.
type life struct {
	Row
	t testing.TB
	// subjects are those still in the program. One that fails an up is dropped, so that the others can go on.
	subjects []*subject
	// stack is the part of the script that belongs to no recipe.
	stack Script
	event event
	// commands has the results of the running event.
	commands []*cli.Result
	// settled is the preview that ended the last event, and settledScript its script. It serves again if the next event changes nothing.
	settled       *cli.Result
	settledScript Script
}

// subject is a Subject, and what is known of it so far.
type subject struct {
	Subject
	// before is its revision at the start of the running event.
	before Revision
	// resting is whether it sits out the running event, because the event's change fails its preview.
	resting bool
	// value is the right one after the last up.
	value string
	// given has the result of Prepare for each Spec.
	given map[int]string
	// secrets has each secret so far, and whether it has been seen in plain text.
	secrets map[string]bool
}

// Run takes a row through its events. It goes on after a cell has failed, and names the recipe, the event and the check of each.
func Run(t testing.TB, row Row) {
	chosen, err := choose(row.Events)
	require.NoError(t, err)
	row.Stack.Env = append(row.Stack.Env, "PULUMI_EXPERIMENTAL=true") // Saved plans need it.
	l := &life{Row: row, t: t, stack: Script{Setup: row.Setup}}
	for _, s := range row.Subjects {
		l.subjects = append(l.subjects, &subject{Subject: s, given: map[int]string{}, secrets: map[string]bool{}})
	}
	for _, e := range chosen {
		start := time.Now()
		l.live(e)
		t.Logf("%s took %s", e.name, time.Since(start).Round(100*time.Millisecond))
	}
}

// live runs one event.
func (l *life) live(e event) {
	l.event, l.commands = e, nil
	for _, s := range l.subjects {
		s.resting = false
	}
	switch e.kind {
	case destroys:
		l.destroy()
	case fails:
		l.fail()
	default:
		// Each attempt that fails has taken out at least one recipe.
		for done := false; !done; {
			done = l.attempt()
		}
	}
}

// attempt makes the event's change, deploys it and checks the outcome.
// If a command fails, it takes out the recipes that are to blame and returns false. After a failed up the others go through the
// event a second time, with no Afterwards in between, so trust a row's first failure most.
func (l *life) attempt() bool {
	l.change()
	script := l.script()
	if l.event.kind == leavesOut {
		for i, s := range l.subjects {
			next := s.Use
			next.Spec++
			script.Uses[i] = s.prepared(next)
		}
	}
	previewFlags, upFlags := l.flagsFor(l.event)
	preview := l.preview(script, previewFlags...)
	if preview.Err != nil {
		for _, s := range l.subjects {
			s.Revision = s.before
		}
		for _, s := range l.blame(preview, Previews) {
			if s.resting {
				l.drop(s)
			}
			s.resting = true
		}
		return false
	}
	up := l.up(script, upFlags...)
	if up.Err != nil {
		for _, s := range l.blame(up, Deploys) {
			l.drop(s)
		}
		return false
	}
	l.checkUp(preview, up)
	for _, s := range l.subjects {
		if s.Afterwards != nil {
			s.Afterwards(s.Use)
		}
	}
	l.checkNextPreview()
	l.checkState()
	return true
}

// fail runs an up that fails halfway.
func (l *life) fail() {
	l.change()
	script := l.script()
	script.Broken = true
	resume := l.Pause()
	up := l.up(script)
	resume()
	require.False(l.t, up.Hung, "the up that should fail has hung:\n%s", up.Text)
	require.Contains(l.t, strings.Join(errorsOf(up), "\n"), "::broken", "the up did not fail as it should:\n%s", up.Text)
	l.checkState()
}

func (l *life) destroy() {
	r := l.run(nil, "destroy", "--yes", "--skip-preview")
	require.NoError(l.t, r.Err, r.Text)
	require.Empty(l.t, l.Stack.Resources())
	l.checkState()
}

// change makes the event's edits.
func (l *life) change() {
	for _, s := range l.subjects {
		s.before = s.Revision
		if l.event.change != nil && !s.resting {
			l.event.change(&s.Subject)
		}
		s.Use = s.prepared(s.Use)
	}
	if l.event.changeStack != nil {
		l.event.changeStack(&l.stack)
	}
}

// prepared returns u with its Given. It calls Prepare once for each Spec.
func (s *subject) prepared(u Use) Use {
	if _, done := s.given[u.Spec]; !done && s.Prepare != nil {
		s.given[u.Spec] = s.Prepare(u)
	}
	s.addSecret(u.Password())
	u.Given = s.given[u.Spec]
	return u
}

// script returns the program as the events so far have left it.
func (l *life) script() Script {
	script := l.stack
	for _, s := range l.subjects {
		script.Uses = append(script.Uses, s.Use)
	}
	return script
}

// taking returns the subjects that take part in the running event.
func (l *life) taking() []*subject {
	return slices.DeleteFunc(slices.Clone(l.subjects), func(s *subject) bool { return s.resting })
}

func (l *life) drop(s *subject) {
	l.t.Logf("%s%d is dropped from the program, so its later cells are not run", s.Recipe, s.Copy)
	l.subjects = slices.DeleteFunc(l.subjects, func(other *subject) bool { return other == s })
}

// blame fails a check for the recipes that a command's first telling error names, and returns them.
// A later error may be only the end of a wait. If no error names a recipe, the row cannot go on.
func (l *life) blame(r *cli.Result, check Check) []*subject {
	for _, message := range errorsOf(r) {
		named := slices.DeleteFunc(slices.Clone(l.subjects), func(s *subject) bool { return !s.isNamedIn(message) })
		for _, s := range named {
			l.judge(s, check, message)
		}
		if len(named) > 0 {
			return named
		}
	}
	l.t.Fatalf("%s: %s, and no error names a recipe (hung: %t):\n%s", l.event.name, check, r.Hung, r.Text)
	return nil
}

func (l *life) preview(script Script, flags ...string) *cli.Result {
	if l.settled != nil && len(flags) == 0 && reflect.DeepEqual(script, l.settledScript) {
		return l.settled
	}
	return l.run(l.Language(script), append([]string{"preview", "--diff"}, flags...)...)
}

func (l *life) up(script Script, flags ...string) *cli.Result {
	l.settled = nil
	return l.run(l.Language(script), append([]string{"up", "--yes", "--skip-preview"}, flags...)...)
}

func (l *life) run(program cli.Program, args ...string) *cli.Result {
	r := l.Stack.Run(program, args...)
	l.commands = append(l.commands, r)
	if l.Verbose {
		l.t.Logf("%s: pulumi %s\n%s", l.event.name, strings.Join(args, " "), r.Text)
	}
	return r
}

// exports returns the stack's outputs, with their secrets in plain text.
func (l *life) exports() map[string]any {
	r := l.Stack.Run(nil, "stack", "output", "--json", "--show-secrets")
	require.NoError(l.t, r.Err, r.Text)
	var exports map[string]any
	require.NoError(l.t, json.Unmarshal([]byte(r.Text), &exports), r.Text)
	return exports
}
