package random

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
)

// Fault is a way to get a case wrong.
type Fault string

// The faults.
const (
	PreviewFails Fault = "a preview fails where the up succeeds"
	PreviewLies  Fault = "a value known in a preview differs in the up"
	NotClean     Fault = "a preview after an up has changes or unknowns"
	UpFails      Fault = "an up without --target fails"
	Broken       Fault = "a snapshot is corrupt, or a run hangs"
	EdgeMissing  Fault = "a read lacks an edge"
	SecretShown  Fault = "a secret is in plain text"
)

// Faults lists them all.
var Faults = []Fault{PreviewFails, PreviewLies, NotClean, UpFails, Broken, EdgeMissing, SecretShown}

// Findings has the first evidence of each fault.
type Findings map[Fault]string

type trial struct {
	style Style
	stack *inproc.Stack
	step  int
	found Findings
}

// Check runs a case on a new stack and an empty cloud.
func Check(c Case, style Style) Findings {
	cloud := standin.NewCloud()
	cloud.Put(standin.Object{Name: outside, Value: "constant", Token: password})
	cloud.AfterWrite = func(o standin.Object) {
		cloud.Put(standin.Object{Name: o.Name + copySuffix, Value: "copy of " + o.Value, Token: o.Token})
	}
	t := trial{style: style, stack: inproc.New(cloud.Loader()), found: Findings{}}
	for t.step = range c {
		if t.deploy(c[t.step]); t.found[Broken] != "" {
			break
		}
	}
	return t.found
}

func (t *trial) note(f Fault, format string, args ...any) {
	if t.found[f] == "" {
		t.found[f] = fmt.Sprintf("step %d: ", t.step+1) + fmt.Sprintf(format, args...)
	}
}

func (t *trial) run(s Step, preview bool) (*inproc.Result, map[string]string) {
	var opts []inproc.Option
	if s.Targets != nil {
		opts = append(opts, inproc.Target(s.Targets...))
	}
	command := t.stack.Up
	if preview {
		command = t.stack.Preview
	}
	e := newExecution(s.Program, t.style)
	r := command(e.run, opts...)
	if r.Broken != nil {
		t.note(Broken, "%v", r.Broken)
	}
	if bytes.Contains(t.stack.State, []byte(password)) || strings.Contains(r.Log(), password) {
		t.note(SecretShown, "in the state or in: %s", r.Log())
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	known := e.known
	e.known = map[string]string{} // A failed run may leave callbacks behind.
	return r, known
}

func (t *trial) deploy(s Step) {
	preview, promised := t.run(s, true)
	up, values := t.run(s, false)
	if up.Err != nil {
		if s.Targets == nil {
			t.note(UpFails, "%s", up.Log())
		}
		return
	}
	if preview.Err != nil {
		t.note(PreviewFails, "%s", preview.Log())
	}
	for key, want := range promised {
		if got, ok := values[key]; ok && got != want && preview.Err == nil {
			t.note(PreviewLies, "%s is %q in the preview and %q in the up", key, want, got)
		}
	}
	for _, n := range s.Program {
		if !n.reads() || values[n.Name+".name"] == "" {
			continue
		}
		has := t.stack.Edges(n.Name)
		for _, edge := range s.Program.edges(n) {
			if !slices.Contains(has, edge) {
				t.note(EdgeMissing, "%s has %v and not %s", n.Name, has, edge)
			}
		}
	}
	if s.Targets != nil {
		return
	}
	again, known := t.run(s, true)
	if again.Err != nil || len(again.Summary()) > 0 || len(known) != len(values) {
		t.note(NotClean, "%v, with %d of %d values known: %s", again.Changes(), len(known), len(values), again.Log())
	}
}
