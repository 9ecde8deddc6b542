package random

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

// A Keep reads an object that a controller makes once in each life of a resource, and that may vanish or change.

const firstSuffix = "-first"

// keep declares two, of which the second is secret. What follows the node reads the object that is always there.
func (e *execution) keep(ctx *pulumi.Context, n Node, id pulumi.StringOutput, opts []pulumi.ResourceOption) fields {
	switch {
	// The program vouches for its upstreams by what it knows of their lives.
	case e.cloud.HidesUIDs:
		opts = append(opts, read.Keepers(id.ApplyT(func(id string) string {
			maker, _ := e.cloud.Peek(e.program.region(n), strings.TrimSuffix(id, firstSuffix))
			return maker.UID
		})))
	// A remote component may name no child. Then it is not the object's maker either.
	case e.program.has(Remote):
		opts = append(opts, read.Keepers(pulumi.String("any life")))
	}
	one := func(name string, pick func(*standin.Thing) pulumi.StringOutput) pulumi.StringOutput {
		opts := slices.Clip(opts)
		if n.Renamed {
			opts = append(opts, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(name)}}))
			name += "r"
		}
		return read.Keep(ctx, standin.GetThing, name, id, pick, opts...)
	}
	return fields{
		name:  text(outside),
		value: one(n.Name, func(t *standin.Thing) pulumi.StringOutput { return t.Value }),
		token: one(n.Name+"t", func(t *standin.Thing) pulumi.StringOutput { return t.Token }),
	}
}

// makeFirst must be called with c.mu held. The value names the life of its maker.
func (c *cloud) makeFirst(maker standin.Object) {
	c.Put(standin.Object{Region: maker.Region, Name: maker.Name + firstSuffix, Value: fmt.Sprintf("%s#%d", maker.UID, c.rotations), Token: password})
}

// setFirsts makes the object of every maker anew, or removes them all.
func (c *cloud) setFirsts(present bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.firstsGone = !present
	for _, maker := range c.makers {
		if present {
			c.makeFirst(maker)
		} else {
			c.Remove(standin.Object{Region: maker.Region, Name: maker.Name + firstSuffix})
		}
	}
}

// noteMaker must be called with c.mu held, after each write.
func (c *cloud) noteMaker(o standin.Object) {
	key := o.Region + "/" + o.Name
	if c.makers[key].UID == o.UID {
		return
	}
	c.makers[key] = o
	c.births++
	if !c.firstsGone {
		c.makeFirst(o)
	}
}

// memory is what a Keep must have stored.
type memory struct {
	// values has one entry, unless a run that failed may have stored another.
	values []string
	// place and births are those of the last successful up. While they stay, the value must count.
	place  string
	births int
}

// placeOf stands for all in a program that may void the value of n.
func (p Program) placeOf(n Node) string {
	var place strings.Builder
	for _, other := range p[:p.index(n.Name)+1] {
		other.Value, other.Label, other.Renamed, other.Via = 0, 0, false, 0
		fmt.Fprint(&place, other)
	}
	return place.String()
}

// checkKeeps holds what each Keep gave in an up against what it has read, and notes what it read this time.
func (t *trial) checkKeeps(s Step, succeeded bool, values map[string]string) {
	for _, n := range s.Program {
		if n.Kind != Keep || !t.style.ours() {
			continue
		}
		m := t.memories[n.Name]
		got, gave := values[n.Name+".value"]
		id := values[n.Name+".id"]
		live, exists := t.cloud.Peek(s.Program.region(n), id)
		maker, _ := t.cloud.Peek(s.Program.region(n), strings.TrimSuffix(id, firstSuffix))
		switch {
		case !succeeded && exists:
			m.values = append(m.values, live.Value)
		case !succeeded || !gave:
		case exists && got != live.Value:
			t.notice(WrongValue, "%s read %q as %q, not %q", n.Name, id, got, live.Value)
		case exists:
			m = memory{[]string{got}, s.Program.placeOf(n), t.cloud.births}
		case !strings.HasPrefix(got, maker.UID+"#"):
			t.notice(KeptForeign, "%s gave %q behind the life %s", n.Name, got, maker.UID)
		case !slices.Contains(m.values, got):
			t.notice(KeptOld, "%s gave %q, and last read %q", n.Name, got, m.values)
		}
		t.memories[n.Name] = m
	}
}

// checkLosses is for a step in which the objects of the Keeps were gone. It notes a Keep that failed although it should have had a value.
func (t *trial) checkLosses(s Step, r *inproc.Result) {
	for _, n := range s.Program {
		m := t.memories[n.Name]
		failed := slices.ContainsFunc([]string{"", "r", "t", "tr"}, func(more string) bool {
			return regexp.MustCompile(`read "` + n.Name + more + `" \([^)]*\): (timed out|not found|the provider returned an object in which nothing is set, as)`).MatchString(r.Log())
		})
		if n.Kind == Keep && failed && s.plain() && m.place == s.Program.placeOf(n) && m.births == t.cloud.births {
			t.notice(KeptLost, "%s: %s", n.Name, r.Log())
		}
		// The engine ties any read to its parent, to its provider and to what a transformation adds.
		isTied := n.Parent != "" || s.Program.provider(n) != "" || n.Transform || slices.Contains(s.Targets, n.Name)
		if n.Kind == Keep && !isTied && regexp.MustCompile(`Thing::`+n.Name+`t?r?' will be destroyed but was not specified`).MatchString(r.Log()) {
			t.notice(KeptNoisy, "%s: %s", n.Name, r.Log())
		}
	}
}

// keptName matches the name of a Keep's own resource. It captures that of the node, a "t" for the node's second Keep, and the end of a spare's.
var keptName = regexp.MustCompile(`(n\d+)(t?)r?-kept-standin-index-thing(-latest-\w+)?$`)

// checkQuiet holds the Keeps' own resources to their number and their steps. before is the stack that the run began with.
func (t *trial) checkQuiet(s Step, before map[string]apitype.ResourceV3, r *inproc.Result) {
	count := func(resources map[string]apitype.ResourceV3) (all, holders map[string]int) {
		all, holders = map[string]int{}, map[string]int{}
		for name := range resources {
			if match := keptName.FindStringSubmatch(name); match != nil {
				all[match[1]+match[2]]++
				holders[match[1]+match[2]] += 1 - min(1, len(match[3]))
			}
		}
		return all, holders
	}
	all, _ := count(t.stack.Resources())
	for keep, n := range all {
		if n > 2 {
			t.notice(KeptNoisy, "%s has %d resources", keep, n)
		}
	}
	_, holders := count(before)
	for _, step := range r.StepsOf("-kept-") {
		op, _, _ := strings.Cut(step, " ")
		switch match := keptName.FindStringSubmatch(step); {
		case s.Command == Destroy, s.Command == DestroyProgram:
		case match != nil && op == "create" && holders[match[1]+match[2]] == 0:
		case match != nil && op == "delete" && s.Program.index(match[1]) < 0:
		case match != nil && op == "discard" && match[3] != "":
		default:
			t.notice(KeptNoisy, "%s", step)
		}
	}
}
