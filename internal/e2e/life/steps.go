package life

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/e2e/cli"
)

// step is one change that a command makes to a resource, or would make.
type step struct {
	op          apitype.OpType
	name, token string
}

func (s step) String() string { return string(s.op) + " " + s.name }

// isOurs reports whether the step is of a resource that the library adds, as read.Keep does.
func (s step) isOurs() bool { return strings.HasPrefix(s.token, "readafter:") }

type steps []step

// stepsOf returns a command's steps, sorted. A read is no change. Nor is a step of the program's own components, or of a default provider.
func stepsOf(r *cli.Result) steps {
	var all steps
	for _, e := range r.Events() {
		if e.ResourcePreEvent == nil {
			continue
		}
		m := e.ResourcePreEvent.Metadata
		changes := slices.Contains([]apitype.OpType{apitype.OpCreate, apitype.OpUpdate, apitype.OpReplace, apitype.OpDelete}, m.Op)
		st, state := step{m.Op, resource.URN(m.URN).Name(), m.Type}, cmp.Or(m.New, m.Old)
		isDefault := strings.HasPrefix(st.token, "pulumi:providers:") && strings.HasPrefix(st.name, "default")
		if changes && !isDefault && !state.External && (state.Custom || st.isOurs()) {
			all = append(all, st)
		}
	}
	slices.SortFunc(all, func(a, b step) int { return strings.Compare(a.String(), b.String()) })
	return all
}

func (all steps) of(s *subject) steps {
	return slices.DeleteFunc(slices.Clone(all), func(st step) bool { return !s.owns(st.name) })
}

func (all steps) without(others steps) steps {
	return slices.DeleteFunc(slices.Clone(all), func(st step) bool { return slices.Contains(others, st) })
}

// strays returns the steps that belong to no recipe of the row, dropped or not.
func (l *life) strays(all steps) []string {
	var strays []string
	for _, st := range all {
		if !slices.ContainsFunc(l.Subjects, func(s Subject) bool { return s.owns(st.name) }) {
			strays = append(strays, st.String())
		}
	}
	return strays
}

// isUpstream reports whether a resource is the upstream, or a member of it.
func (s *subject) isUpstream(name string) bool { return strings.HasPrefix(name, s.Upstream()) }

// errorsOf returns a command's errors in the order that they came, each with the URN that it is about.
func errorsOf(r *cli.Result) []string {
	var messages []string
	for _, e := range r.Events() {
		if d := e.DiagnosticEvent; d != nil && d.Severity == "error" {
			messages = append(messages, strings.TrimSpace(d.URN+" "+d.Message))
		}
	}
	return messages
}

// deferralsOf returns the lines in which a preview says that it defers a read of s.
func deferralsOf(r *cli.Result, s *subject) []string {
	var lines []string
	for line := range strings.Lines(r.Text) {
		if strings.Contains(line, " deferred") && s.isNamedIn(line) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
