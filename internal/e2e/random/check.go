package random

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/inproc"
)

// record is what one step did.
type record struct {
	// preview is nil for a step with a command of its own.
	preview, run *inproc.Result
}

func (r record) broken() error {
	if r.preview != nil && r.preview.Broken != nil {
		return r.preview.Broken
	}
	return r.run.Broken
}

func (r record) failed() bool { return r.run.Err != nil || r.preview != nil && r.preview.Err != nil }

type trial struct {
	played  Case
	style   Style
	stack   *inproc.Stack
	cloud   *cloud
	records []record
	found   Findings
	// values are those of the last up that succeeded.
	values map[string]string
	// memories has an entry for each Keep.
	memories map[string]memory
}

// play runs a case on a new stack and an empty cloud, until it ends or something breaks.
func play(c Case, style Style) *trial {
	t := &trial{played: c, style: style, cloud: newCloud(), found: Findings{}, memories: map[string]memory{}}
	t.stack = inproc.New(t.cloud.Loader(), inproc.Components("remote", construct))
	t.stack.Patience = 30 * time.Second
	for _, s := range c {
		t.cloud.prepare(s, style)
		r := t.step(s)
		// A Keep may rightly fail while its object is gone, so the step is judged with the objects back.
		if s.Vanish && style.ours() && s.Program.has(Keep) && r.broken() == nil && r.failed() {
			t.checkLosses(s, r.run)
			t.notice(Vanished, "%s", r.run.Log())
			t.cloud.setFirsts(true)
			r = t.step(s)
		}
		if t.records = append(t.records, r); r.broken() != nil {
			break
		}
	}
	return t
}

// Check plays a case. What goes wrong under a flag is held against the same program with stock getters and DependsOn.
func Check(c Case, style Style) Findings {
	t := play(c, style)
	control := sync.OnceValue(func() []record { return play(c, StockDependsOn).records })
	for i, r := range t.records {
		stock := func() (record, bool) {
			if !style.ours() || c[i].plain() || i >= len(control()) || i > 0 && control()[i-1].run.Err != nil {
				return record{}, false
			}
			return control()[i], true
		}
		if r.broken() != nil || r.failed() {
			t.judgeFailure(i, c[i], r, stock)
		}
	}
	return t.found
}

// leftOut matches the line of a read that a flag has left out, and captures its name.
var leftOut = regexp.MustCompile(`read "(\w+)" \([^)]*\) is left out`)

func (t *trial) judgeFailure(i int, s Step, r record, control func() (record, bool)) {
	stock, comparable := control()
	switch {
	case r.broken() != nil && comparable && (stock.broken() != nil || t.stockBreaksToo(i)):
		t.note(i, EngineBreaks, "%v", r.broken())
	case r.broken() != nil:
		t.note(i, Broken, "%v\n%s", r.broken(), r.run.Log())
	// A race, which TestDroppedEdgeUnderTargetFailsWithNoGetterAtAll shows.
	case (s.Targets != nil || s.Excludes != nil) && strings.Contains(r.preview.Log()+r.run.Log(), "Duplicate resource URN"):
		t.note(i, EngineRefuses, "%s", r.preview.Log()+r.run.Log())
	case r.run.Err == nil && comparable && stock.preview.Err != nil:
		t.note(i, PreviewIsOwn, "%s", r.preview.Log())
	case r.run.Err == nil && s.Targets != nil && slices.ContainsFunc(s.Program, func(n Node) bool {
		return n.Kind == After && strings.Contains(r.preview.Log(), "::"+n.Name+"' will be destroyed but was not specified")
	}):
		t.note(i, Untargeted, "%s", r.preview.Log())
	// A preview registers such a read as deferred, so its users count as dependents of a target.
	case r.run.Err == nil && s.Dependents && strings.Contains(r.run.Log(), "is left out") && strings.Contains(r.preview.Log(), "not specified in --target list"):
		t.note(i, Dragged, "%s", r.preview.Log())
	case r.run.Err == nil:
		t.note(i, PreviewFails, "%s", r.preview.Log())
	case s.plain():
		t.note(i, UpFails, "%s", r.run.Log())
	case s.Fails != nil && strings.Contains(r.run.Log(), writeRefused) && (!comparable || stock.run.Err != nil):
		t.note(i, Provoked, "%s", r.run.Log())
	case !comparable:
		t.note(i, Uncompared, "%s", r.run.Log())
	case stock.run.Err != nil || stock.broken() != nil:
		t.note(i, EngineRefuses, "%s", r.run.Log())
	case s.Excludes != nil && strings.Contains(r.run.Log(), "which this run did not create"),
		strings.Contains(r.run.Log(), "is left out") && strings.Contains(r.run.Log(), "BAIL: untargeted create"),
		slices.ContainsFunc(leftOut.FindAllStringSubmatch(r.run.Log(), -1), func(read []string) bool {
			return strings.Contains(r.run.Log(), "::"+read[1]+"' will be destroyed but was not specified")
		}):
		t.note(i, Refused, "%s", r.run.Log())
	case slices.ContainsFunc(t.played[0].Program, func(n Node) bool {
		// A read has no aliases, so to rename a Keep removes its read.
		now := s.Program.node(n.Name)
		refusal := regexp.MustCompile(`::` + n.Name + `t?r?' will be destroyed but was not specified`)
		return (now.Name == "" || now.Renamed != n.Renamed) && refusal.MatchString(r.run.Log())
	}):
		t.note(i, Unclaimed, "%s", r.run.Log())
	case s.Plan && slices.ContainsFunc(s.Program, func(n Node) bool {
		return n.Kind == After && regexp.MustCompile(`::`+n.Name+` but none were seen|dependencies changed: added \S*::`+n.Name+`\b`).MatchString(r.run.Log())
	}):
		t.note(i, Unplanned, "%s", r.run.Log())
	// In a stock style a Func is a read, which has dependents. Ours is no resource, so to target it selects nothing.
	case s.Dependents && strings.Contains(r.run.Log(), "BAIL: untargeted create") &&
		slices.ContainsFunc(s.Program, func(n Node) bool { return n.Kind == Func && slices.Contains(s.Targets, n.Name) }):
		t.note(i, Uncompared, "%s", r.run.Log())
	default:
		t.note(i, Worse, "%s", r.run.Log())
	}
}

// stockBreaksToo tries the control again: in a run that fails, it is a race whether a read is made.
func (t *trial) stockBreaksToo(step int) bool {
	for range 10 {
		if again := play(t.played[:step+1], StockDependsOn).records; len(again) > step && again[step].broken() != nil {
			return true
		}
	}
	return false
}

func (t *trial) note(step int, f Fault, format string, args ...any) {
	if t.found[f] == "" {
		t.found[f] = fmt.Sprintf("step %d: ", step+1) + fmt.Sprintf(format, args...)
	}
}

func (t *trial) notice(f Fault, format string, args ...any) {
	t.note(len(t.records), f, format, args...)
}

// execute runs the program with a command, and returns the values that it knew.
func (t *trial) execute(s Step, command func(pulumi.RunFunc) *inproc.Result) (*inproc.Result, map[string]string) {
	e := newExecution(s.Program, t.style, t.cloud)
	before := t.stack.Resources()
	r := command(e.run)
	t.checkQuiet(s, before, r)
	var screen strings.Builder
	if r.Broken == nil {
		r.Print(&screen, true)
	}
	if bytes.Contains(t.stack.State, []byte(password)) || strings.Contains(r.Log()+screen.String(), password) {
		t.notice(SecretShown, "in the state or in: %s", screen.String())
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return r, maps.Clone(e.known) // A failed run may leave callbacks behind.
}

func onlyDropsTwins(r *inproc.Result) bool {
	twins := slices.DeleteFunc(r.StepsOf("readafter-twin-"), func(step string) bool { return !strings.HasPrefix(step, "discard ") })
	return maps.Equal(r.Summary(), map[string]int{"discard": len(twins)})
}

// leavesMembersToTheSDK reports whether the SDK lists the members of a group for some dependsOn. Tracked lists them itself, unless a transformation adds that.
func (p Program) leavesMembersToTheSDK(style Style) bool {
	return slices.ContainsFunc(p, func(n Node) bool {
		return (n.Transform || style != Tracked) && n.DependsOn != "" && p.node(n.DependsOn).Kind == Group
	})
}

func (t *trial) step(s Step) (r record) {
	if s.Command != "" {
		var values map[string]string
		r.run, values = t.execute(s, map[Command]func(pulumi.RunFunc) *inproc.Result{
			Refresh: func(pulumi.RunFunc) *inproc.Result { return t.stack.Refresh() }, RefreshProgram: t.stack.RefreshWith,
			Destroy: func(pulumi.RunFunc) *inproc.Result { return t.stack.Destroy() }, DestroyProgram: t.stack.DestroyWith,
		}[s.Command])
		if s.Command == Destroy || s.Command == DestroyProgram {
			clear(t.memories)
		}
		t.checkKeeps(s, false, values)
		return r
	}
	var flags []inproc.Option
	switch {
	case s.Targets != nil:
		flags = append(flags, inproc.Target(s.Targets...))
	case s.Excludes != nil:
		flags = append(flags, inproc.Exclude(s.Excludes...))
	case s.Fails != nil:
		flags = append(flags, inproc.ContinueOnError())
	case s.Plan:
		flags = append(flags, inproc.SavePlan())
	case s.Refresh:
		flags = append(flags, inproc.WithRefresh())
	case s.Replaces != nil:
		flags = append(flags, inproc.Replace(s.Replaces...))
	}
	if s.Dependents {
		flags = append(flags, inproc.TargetDependents())
	}
	preview := func(p pulumi.RunFunc) *inproc.Result { return t.stack.Preview(p, flags...) }
	var promised, values map[string]string
	if r.preview, promised = t.execute(s, preview); r.preview.Broken != nil || s.Plan && r.preview.Err != nil {
		r.run = r.preview
		return r
	}
	if s.Plan {
		flags = []inproc.Option{inproc.Plan(r.preview.Plan)}
	}
	r.run, values = t.execute(s, func(p pulumi.RunFunc) *inproc.Result { return t.stack.Up(p, flags...) })
	t.checkKeeps(s, r.run.Err == nil, values)
	if r.run.Err != nil || r.run.Broken != nil {
		return r
	}
	t.checkValues(s.Program, values)
	if r.preview.Err == nil {
		t.checkPreview(r, promised, values)
		t.checkDeferrals(r.preview, values)
	}
	t.values = values
	if s.plain() {
		t.checkEdges(s.Program)
		if again, known := t.execute(s, preview); again.Err != nil || len(again.Summary()) > 0 || len(known) != len(values) {
			fault := NotClean
			if again.Err == nil && len(known) == len(values) && onlyDropsTwins(again) && s.Program.leavesMembersToTheSDK(t.style) {
				fault = Flickers
			}
			t.notice(fault, "%v %v, with %d of %d values known: %s", again.Summary(), again.StepsOf(""), len(known), len(values), again.Log())
		}
	}
	return r
}

// checkValues holds what the reads gave against the cloud.
func (t *trial) checkValues(p Program, values map[string]string) {
	for _, n := range p {
		name, named := values[n.Name+".name"]
		got, known := values[n.Name+".value"]
		if !n.reads() || n.Kind == Keep || !named || !known {
			continue
		}
		want, exists := t.cloud.Peek(p.region(n), name)
		if n.Absent {
			want.Value = absent
		}
		if got != want.Value || !exists {
			t.notice(WrongValue, "%s read %q as %q, not %q", n.Name, name, got, want.Value)
		}
	}
}

func (t *trial) checkPreview(r record, promised, values map[string]string) {
	made := r.run.Changes()
	for _, change := range r.preview.Changes() {
		if !slices.Contains(made, change) {
			t.notice(Overstated, "%s", change)
		}
	}
	for key, want := range promised {
		if got, ok := values[key]; ok && got != want {
			t.notice(PreviewLies, "%s is %q in the preview and %q in the up: %s", key, want, got, r.preview.Log())
		}
	}
}

var (
	behindAnUpdate = regexp.MustCompile(`(?m)read "n\d+"[^\n]* is deferred: it follows "\w+"[^,]*, which is being updated( in [^;\n]*)?(;[^\n]*)?$`)
	// deferredRead matches the names of the reads that share such a line.
	deferredRead = regexp.MustCompile(`(?:^read|goes for|",) "(n\d+)`)
)

func (t *trial) checkDeferrals(preview *inproc.Result, values map[string]string) {
	for _, line := range behindAnUpdate.FindAllString(preview.Log(), -1) {
		for _, name := range deferredRead.FindAllStringSubmatch(line, -1) {
			key := name[1] + ".value"
			before, wasRead := t.values[key]
			if wasRead {
				t.notice(Held, "%s", line)
			}
			if wasRead && before == values[key] {
				t.notice(Needless, "%s", line)
			}
		}
	}
}

func (t *trial) checkEdges(p Program) {
	for _, n := range p {
		if !n.is(Read, After, Find) || n.Absent {
			continue
		}
		has := t.stack.Edges(n.Name)
		for _, edge := range p.edges(n) {
			// A component in which something uses the read stands for its members.
			stands := p.node(n.From).component() && (slices.Contains(has, n.From) || p.under(n.Parent, n.From))
			if !slices.Contains(has, edge) && !stands {
				t.notice(EdgeMissing, "%s has %v and not %s", n.Name, has, edge)
			}
		}
	}
}
