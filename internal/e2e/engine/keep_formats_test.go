package engine

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/read"
)

// These tests open what each release of read.Keep has stored.

var olderFormats = []string{"keep-1", "keep-2"}

// keepsWith is the program that deployed the stored states, with more options for both Keeps.
func keepsWith(opts ...pulumi.ResourceOption) body {
	return func(ctx *pulumi.Context) {
		installed("1", "-first", opts...)(ctx)
		ctx.Export("labels", read.Keep(ctx, standin.GetThing, "labels", str("app-first"), func(t *standin.Thing) pulumi.StringMapOutput { return t.Labels }, opts...))
	}
}

// storedWorld has a state that a release deployed with program, and the object has gone.
func storedWorld(t *testing.T, fixture string, program body) *world {
	w := newWorld(t)
	first := w.cloud.Put(standin.Object{Name: "app-first", Token: secret, Labels: map[string]string{"a": "b"}})
	w.up(program)
	w.cloud.Remove(first)
	w.up(program)
	w.State = golden.Stack(t, fixture, w.State)
	return w
}

// editState calls edit for each resource of the state, and keeps those that it returns.
func (w *world) editState(edit func(apitype.ResourceV3) []apitype.ResourceV3) {
	var deployment apitype.DeploymentV3
	require.NoError(w.t, json.Unmarshal(w.State, &deployment))
	var edited []apitype.ResourceV3
	for _, r := range deployment.Resources {
		edited = append(edited, edit(r)...)
	}
	deployment.Resources = edited
	w.State = must(json.Marshal(deployment))
}

// withoutUIDs makes the stored upstream one that shows nothing of its life.
func (w *world) withoutUIDs() *world {
	w.cloud.HidesUIDs = true
	w.State = bytes.ReplaceAll(w.State, []byte(`"uid-2"`), []byte(`""`))
	return w
}

func (w *world) givesWhatWasStored(r *inproc.Result) {
	w.t.Helper()
	assert.Equal(w.t, "b", r.Output("labels").AsMap().Get("a").AsString())
	assert.False(w.t, r.Output("labels").HasSecrets())
	assert.Equal(w.t, secret, w.consumed())
	assert.NotContains(w.t, string(w.State), secret)
}

// migrates requires that two ups, each held to its preview, leave only the holders, and change nothing else.
func (w *world) migrates(program body) {
	w.t.Helper()
	before := golden.Graph(w.Resources())
	for range 2 {
		preview := w.preview(program, inproc.SavePlan())
		w.givesWhatWasStored(preview)
		assert.Equal(w.t, preview.StepsOf("-kept-"), preview.StepsOf(""))
		w.givesWhatWasStored(w.up(program, inproc.Plan(preview.Plan)))
	}
	w.givesWhatWasStored(w.clean(program))
	assert.NotContains(w.t, string(w.State), "pulumi:index:Stash")
	after := golden.Graph(w.Resources())
	for urn, edges := range before {
		if !strings.Contains(urn, "-kept-") {
			assert.Equal(w.t, edges, after[urn], urn)
		}
	}
}

func TestOlderFormatsAreMigrated(t *testing.T) {
	for _, fixture := range olderFormats {
		t.Run(fixture, func(t *testing.T) { storedWorld(t, fixture, keepsWith()).migrates(keepsWith()) })
		t.Run(fixture+", protected, and first under --target", func(t *testing.T) {
			w, program := storedWorld(t, fixture, keepsWith()), keepsWith(pulumi.Protect(true))
			w.editState(func(r apitype.ResourceV3) []apitype.ResourceV3 {
				r.Protect = strings.Contains(r.URN.Name(), "-kept-") && !strings.Contains(r.URN.Name(), "-life-")
				return []apitype.ResourceV3{r}
			})
			w.givesWhatWasStored(w.up(program, inproc.Target("consumer")))
			w.migrates(program)
			w.fails(w.Destroy(), "protect")
		})
		t.Run(fixture+", refused, and then with Keepers", func(t *testing.T) {
			w := storedWorld(t, fixture, keepsWith()).withoutUIDs()
			w.bothFail(keepsWith(), "add read.Keepers")
			w.migrates(keepsWith(read.Keepers(str("1"))))
		})
		t.Run(fixture+", moved in the same up", func(t *testing.T) {
			w := storedWorld(t, fixture, keepsWith())
			program := func(ctx *pulumi.Context) {
				app := must(standin.NewThing(ctx, "app", &args{Name: str("app"), Epoch: str("1")}))
				keepFirst(ctx, "moved", deps.On(app), pulumi.Parent(must(standin.NewGroup(ctx, "group"))),
					pulumi.Aliases([]pulumi.Alias{{Name: str("first"), NoParent: pulumi.Bool(true)}}))
			}
			w.up(program)
			w.stillGives(program)
		})
	}
}

// afterLoad holds back a program until its run has loaded the stack. A real provider must first be started
// and asked, but the stand-in can make or replace an upstream before the program has got to its Keep.
func (w *world) afterLoad(b body) body {
	return func(ctx *pulumi.Context) {
		loaded := make(chan struct{})
		w.AfterLoad = sync.OnceFunc(func() { close(loaded) })
		read.Find(ctx, standin.GetThing, "loads", str("nothing"))
		<-loaded
		b(ctx)
	}
}

// Assumption: what is DeletedWith a resource is replaced when that is deleted before its replacement.
func TestAValueThatWasVoidStaysVoid(t *testing.T) {
	vouched := read.Keepers(str("1"))
	for _, fixture := range olderFormats {
		t.Run(fixture+", before the migration", func(t *testing.T) {
			w := storedWorld(t, fixture, keepsWith()).withoutUIDs()
			w.editState(func(r apitype.ResourceV3) []apitype.ResourceV3 {
				if name := r.URN.Name(); name == "first-kept-thing-epoch" || strings.Contains(name, "-life-") {
					r.ID = "that of its replacement"
				}
				return []apitype.ResourceV3{r}
			})
			program := keepsWith(vouched)
			w.staysVoid(program, "replaced")

			// This up stores the record in today's format, and reads nothing.
			t.Setenv("READAFTER_LEAVE_OUT", "first")
			w.up(program, inproc.Target("first-kept-standin-index-thing"))
			t.Setenv("READAFTER_LEAVE_OUT", "")
			assert.Contains(t, string(w.State), "readafter:index:Kept::first-kept-standin-index-thing")
			w.confirm(w.staysVoid(program, "replaced"))
			w.givesWhatWasStored(w.up(program))
		})
		t.Run(fixture+", in the up that migrates", func(t *testing.T) {
			w := storedWorld(t, fixture, keepsWith()).withoutUIDs()
			w.staysVoid(w.afterLoad(installed("2", "-first", vouched)), "replaced")
		})
	}
	t.Run("keep-2, by a refresh", func(t *testing.T) {
		w := storedWorld(t, "keep-2", keepsWith())
		w.cloud.Remove(standin.Object{Name: "app"})
		w.ok(w.Refresh())
		w.staysVoid(w.afterLoad(keepsWith()), "replaced")
	})
}

func TestTheSpareOfFormat2IsMigrated(t *testing.T) {
	w := storedWorld(t, "keep-2", keepsWith())
	w.editState(func(r apitype.ResourceV3) []apitype.ResourceV3 {
		if r.URN.Name() != "labels-kept-standin-index-thing" {
			return []apitype.ResourceV3{r}
		}
		var spare apitype.ResourceV3
		require.NoError(t, json.Unmarshal(must(json.Marshal(r)), &spare))
		spare.URN, spare.ID, spare.External = r.URN+"-latest-8d14ba2a", "latest", true
		spare.Outputs["input"].(map[string]any)["serial"] = 1
		r.Outputs["input"].(map[string]any)["value"] = `{"a":"older"}`
		return []apitype.ResourceV3{r, spare}
	})
	w.givesWhatWasStored(w.up(keepsWith()))
	w.givesWhatWasStored(w.up(keepsWith()))
}

func TestKeptFormat3Opens(t *testing.T) {
	program := keepsWith(read.Keepers(str("1"), pulumi.IntMap{"n": pulumi.Int(2)}))
	w := storedWorld(t, "keep-3", program)
	w.givesWhatWasStored(w.clean(program))
	assert.Empty(t, w.up(program).Summary())
	w.staysVoid(keepsWith(read.Keepers(str("2"))), "its read.Keepers have changed")
}
