package rule

import (
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// dimension is one fact, and every value that it can have.
type dimension[T any] []func(*T)

func oneOf[T, V any](set func(*T, V), values ...V) (d dimension[T]) {
	for _, v := range values {
		d = append(d, func(t *T) { set(t, v) })
	}
	return d
}

func flag[T any](field func(*T) *bool) dimension[T] {
	return oneOf(func(t *T, v bool) { *field(t) = v }, false, true)
}

func upTo[V ~int](last V) (all []V) {
	for v := range last + 1 {
		all = append(all, v)
	}
	return all
}

// every yields each combination of the dimensions' values.
func every[T any](dimensions ...dimension[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		var t T
		var fill func(rest []dimension[T]) bool
		fill = func(rest []dimension[T]) bool {
			if len(rest) == 0 {
				return yield(t)
			}
			return !slices.ContainsFunc(rest[0], func(set func(*T)) bool {
				set(&t)
				return !fill(rest[1:])
			})
		}
		fill(dimensions)
	}
}

// law stops the test if a premise holds and its conclusion does not.
func law[T any](t *testing.T, facts T, text string, premise, conclusion bool) {
	if premise && !conclusion {
		t.Helper()
		t.Fatalf("%s, but not for %+v", text, facts)
	}
}

var (
	modes     = oneOf(func(f *Facts, v Mode) { f.Mode = v }, upTo(Script)...)
	kinds     = oneOf(func(f *Facts, v Kind) { f.Kind = v }, upTo(Value)...)
	misses    = oneOf(func(f *Facts, v Miss) { f.OnMiss = v }, upTo(lastMiss)...)
	scopes    = oneOf(func(f *Facts, v Scope) { f.Scope = v }, upTo(NotTargeted)...)
	sightings = oneOf(func(f *Facts, v Sighting) { f.Object = Observation{v, "why"} }, upTo(lastSighting)...)
	states    = oneOf(func(f *Facts, v State) { f.Upstreams = behind(v) }, upTo(Failed)...)
	unknowns  = oneOf(func(f *Facts, v string) { f.Unknown = v }, "", "its ID")
	ancestors = oneOf(func(f *Facts, v []Upstream) { f.PendingAncestorDeps = v }, nil, behind(Pending))
	previews  = flag(func(f *Facts) *bool { return &f.Preview })
	waiting   = flag(func(f *Facts) *bool { return &f.Waits })
	engines   = flag(func(f *Facts) *bool { return &f.OldEngine })
	offline   = flag(func(f *Facts) *bool { return &f.Offline })
	onlyOnUp  = flag(func(f *Facts) *bool { return &f.OnlyOnUp })
	providers = flag(func(f *Facts) *bool { return &f.ProviderUnknown })
)

const (
	lastMiss     = MissIsDone
	lastSighting = GivenUp
)

func TestEveryDecisionByInputs(t *testing.T) {
	for f := range every(modes, kinds, previews, scopes, states, unknowns, providers, offline, onlyOnUp,
		oneOf(func(f *Facts, v LeaveOut) { f.LeaveOut = v }, upTo(LeftOut)...),
		flag(func(f *Facts) *bool { return &f.IDSecret }), flag(func(f *Facts) *bool { return &f.IDEmpty })) {
		got, u := Decide(f).Action, f.Upstreams[0]
		law(t, f, "only a preview defers", got == Defer, f.Preview)
		law(t, f, "a secret ID fails", f.IDSecret, got == Fail)
		law(t, f, "an up fails behind a failure", !f.Preview && u.State == Failed && f.LeaveOut != LeftOut, got == Fail)
		law(t, f, "a read that is to be left out is not made", f.LeaveOut == LeftOut && f.Mode == Engine && f.Kind != Value, got != Read)
		law(t, f, "nothing is read behind what is lost", u.Lost(), got != Read)
		law(t, f, "a preview reads only behind what is settled", f.Preview && got == Read,
			u.State == Settled || u.State == Updated && f.Kind == Value || u.State == Unsaved && f.Kind == Get)
		law(t, f, "nothing is read with an unknown input", f.Unknown != "" || f.ProviderUnknown, got != Read)
		law(t, f, "the engine omits only in a targeted up", got == Omit && f.Mode == Engine, f.Scope == Targeted && !f.Preview)
		law(t, f, "the scope is asked once, of the engine, in an up", got == AskScope, f.Scope == ScopeNotAsked && f.Mode == Engine && !f.Preview)
		if got == AskScope {
			f.Scope = NotTargeted
			law(t, f, "the scope is asked only where a no fails the run", true, Decide(f).Action == Fail)
		}
	}
}

func TestEveryDecisionByObject(t *testing.T) {
	for f := range every(modes, previews, misses, sightings, waiting, ancestors, flag(func(f *Facts) *bool { return &f.HasChecks })) {
		got, seen := Decide(f).Action, f.Object.Sighting
		law(t, f, "only a preview defers", got == Defer, f.Preview)
		law(t, f, "only an up waits, if it is told to", got == Wait, !f.Preview && f.Waits && f.Mode != Mocks)
		law(t, f, "a fallback needs a miss that means one", got == UseFallback, seen == Missing && f.OnMiss != MissIsError)
		law(t, f, "a fault is no news of the object", seen == Unsure, got == Fail || got == Wait)
		law(t, f, "what is not ready is not read", seen == Unready || seen == Missing, got != Read)
		law(t, f, "a failure defers a preview, and fails an up", seen == GivenUp, f.Preview && got == Defer || !f.Preview && got == Fail)
		law(t, f, "checks come first", f.HasChecks && seen == Unseen, got == Check)
		law(t, f, "what is ready is read", seen == Ready, got == Read)
	}
}

func TestATimeoutNeverLetsAnUnreadyObjectThrough(t *testing.T) {
	for f := range every(misses, sightings) {
		alone, beforeOthers, seen := AtTimeout(f, true), AtTimeout(f, false), f.Object.Sighting
		law(t, f, "time does not pass a check that could have seen the object", seen != Inconclusive, alone != Read)
		law(t, f, "time does not skip a check that has yet to be made", true, beforeOthers != Read)
		law(t, f, "a fault is never taken for a miss", seen == Unsure, alone == Fail)
		law(t, f, "a Get has no fallback", f.OnMiss == MissIsError, alone != UseFallback)
	}
}

func TestEveryPlanOfChecks(t *testing.T) {
	for f := range every(modes, kinds, previews, waiting, engines, offline, ancestors, misses,
		flag(func(f *Facts) *bool { return &f.HasOwnCheck }), flag(func(f *Facts) *bool { return &f.HasScript })) {
		plan, admitted := PlanChecks(f), Admit(f) == ""
		law(t, f, "a unit test is always admitted", f.Mode != Engine, admitted)
		law(t, f, "an up is never offline", f.Mode == Engine && f.Offline && !f.Preview, !admitted)
		law(t, f, "a getter under mocks is checked only by its script", f.Mode != Engine && f.Kind.hasRead() && !f.HasScript, plan.Object == NoCheck)
		law(t, f, "only a unit test has virtual time", true, plan.VirtualTime == (f.Mode != Engine))
		law(t, f, "an old engine is not asked what it cannot answer", admitted && f.OldEngine && f.Kind.hasRead() && !f.HasOwnCheck && !f.HasScript,
			plan.Object != AskSource)
		law(t, f, "a miss that is acted on is checked for", f.Mode == Engine && (f.Kind == Find || f.Kind == Keep), plan.Object != NoCheck)
		law(t, f, "and it is confirmed", f.OnMiss != MissIsError, plan.ConfirmMiss)
	}
}

func TestEverySending(t *testing.T) {
	causes := oneOf(func(f *Facts, v string) { f.Upstreams = []Upstream{{Cause: v}} }, "", "urn")
	for f := range every(modes, engines, unknowns, providers, offline, onlyOnUp, sightings, causes, flag(func(f *Facts) *bool { return &f.HasID })) {
		for _, action := range upTo(AskScope) {
			got := ToSend(f, action)
			law(t, f, "a read has its own ID", action == Read, got == SendID)
			law(t, f, "nothing else is sent but a deferral", action != Read && action != Defer, got == SendNothing)
			law(t, f, "a deferral is registered", action == Defer && f.Mode != Mocks, got != SendNothing)
			law(t, f, "a deferral has its ID only if no provider is asked", action == Defer && got == SendID,
				f.HasID && (f.ProviderUnknown || !f.OldEngine && CauseOf(f.Upstreams) != ""))
			law(t, f, "an offline preview asks nothing", f.Offline || f.OnlyOnUp, got != SendIDIfFound)
		}
	}
}

func TestEveryReply(t *testing.T) {
	for f := range every(modes, previews, misses, ancestors) {
		for _, reply := range upTo(Echo) {
			got, deferred := AfterReply(f, Verdict{Action: Read}, reply), AfterReply(f, Verdict{Defer, "why"}, reply)
			law(t, f, "only an object reaches the program", f.Mode == Engine, (got.Action == Read) == (reply == Object))
			law(t, f, "a mock's reply counts unless it is an error", f.Mode != Engine, (got.Action == Read) == (reply != Refused))
			law(t, f, "a refusal fails", reply == Refused, got.Action == Fail && deferred.Action == Fail)
			law(t, f, "a deferral stays one, or fails", true, deferred.Action == Defer || deferred.Action == Fail)
			law(t, f, "Find gives nil only for a certain miss", got.Action == UseFallback && f.OnMiss == MissIsNil, reply == NoOutputs)
			law(t, f, "a Get has no fallback", f.OnMiss == MissIsError, got.Action != UseFallback)
			law(t, f, "an up does not defer", !f.Preview && reply != NotAsked, got.Action != Defer)
			law(t, f, "the engine's failures say why", f.Mode == Engine && got.Action == Fail, got.Reason != "")
		}
	}
}

func TestEveryChoiceOfDependencies(t *testing.T) {
	follow := oneOf(func(f *Facts, v []Upstream) { f.Upstreams = v }, nil, behind(Pending))
	for f := range every(misses, follow, onlyOnUp, oneOf(func(f *Facts, v Presence) { f.Stored = v }, upTo(InStack)...)) {
		got := UsersFollowUpstreams(f)
		law(t, f, "only a new Find is passed over", got, f.OnMiss == MissIsNil && f.Stored == NewToStack)
		f.Preview = true
		law(t, f, "the users of a new Find that a preview defers have the edges that they have in the up",
			f.OnMiss == MissIsNil && f.Stored == NewToStack && Decide(f).Action == Defer, got)
	}
}

func TestEveryStateOfACustomResource(t *testing.T) {
	type E = CustomEvidence
	for e := range every(flag(func(e *E) *bool { return &e.Preview }), flag(func(e *E) *bool { return &e.Skipped }),
		flag(func(e *E) *bool { return &e.HasID }), flag(func(e *E) *bool { return &e.HasOutputs }),
		flag(func(e *E) *bool { return &e.ProviderUnknown }), flag(func(e *E) *bool { return &e.LostOutputs })) {
		got := StateOfCustom(e)
		law(t, e, "an up sees nothing that is still changing", !e.Preview, got == Settled || got == Absent || got == Failed)
		law(t, e, "only what has an ID is settled", got == Settled, e.HasID && !e.Skipped)
		law(t, e, "an ID and outputs are enough", e.HasID && e.HasOutputs && !e.Skipped, got == Settled)
		law(t, e, "lost outputs are a failure", !e.Preview && e.HasID && !e.HasOutputs && e.LostOutputs, got == Failed)
	}
}

func TestEveryStateOfAComponent(t *testing.T) {
	type E = ComponentEvidence
	for e := range every(flag(func(e *E) *bool { return &e.Preview }), flag(func(e *E) *bool { return &e.Complete }),
		flag(func(e *E) *bool { return &e.FailedChild }), flag(func(e *E) *bool { return &e.OutputsUnknown })) {
		got := StateOfComponent(e)
		law(t, e, "an up sees nothing that is still changing", !e.Preview, got != Incomplete)
		law(t, e, "it is settled if it is complete and nothing is against it", true,
			(got == Settled) == (e.Complete && (e.Preview && !e.OutputsUnknown || !e.Preview && !e.FailedChild)))
	}
}

func TestEveryLookOfAComponentThatPassesAsCustom(t *testing.T) {
	type E = CompletionEvidence
	for e := range every(flag(func(e *E) *bool { return &e.Preview }), flag(func(e *E) *bool { return &e.InStack }),
		flag(func(e *E) *bool { return &e.OutputsUnknown }), flag(func(e *E) *bool { return &e.ChildHasNoID }),
		flag(func(e *E) *bool { return &e.ChildIsDropped })) {
		got := LooksComplete(e)
		law(t, e, "what a preview has yet to create is incomplete", e.Preview && !e.InStack, !got)
		law(t, e, "a preview cannot tell a dropped child from a renamed one", e.Preview && e.ChildIsDropped, !got)
		law(t, e, "any sign of a missing part counts", e.OutputsUnknown || e.ChildHasNoID, !got)
		law(t, e, "an up needs no earlier one", !e.Preview && !e.OutputsUnknown && !e.ChildHasNoID, got)
	}
}

func TestEveryStateOfAnExistingResource(t *testing.T) {
	type E = ExistingEvidence
	for e := range every(oneOf(func(e *E, v Hook) { e.Hook = v }, upTo(Creating)...), flag(func(e *E) *bool { return &e.MayGuessIDs }),
		flag(func(e *E) *bool { return &e.InStack }), flag(func(e *E) *bool { return &e.Differs }), flag(func(e *E) *bool { return &e.ByInputs }),
		flag(func(e *E) *bool { return &e.HasUnknowns }), flag(func(e *E) *bool { return &e.WasRead }),
		flag(func(e *E) *bool { return &e.SameID }), flag(func(e *E) *bool { return &e.NewLife })) {
		got, told := StateOfExisting(e), e.Hook >= Updating
		law(t, e, "a hook has the last word", told, got == map[Hook]State{Updating: Updated, Creating: Pending}[e.Hook])
		law(t, e, "a guessed ID that the stack lacks is not settled", !told && !e.InStack && e.MayGuessIDs, got == Unsaved)
		law(t, e, "what is as it was stored is settled", !told && e.InStack && !e.Differs, got == Settled)
		law(t, e, "a change of inputs is never taken for drift", e.InStack && e.Differs && (e.ByInputs || e.HasUnknowns), got != Settled)
		law(t, e, "with no evidence of drift, a difference is a change", e.InStack && e.Differs && e.Hook == Unwatched && !e.WasRead, got != Settled)
		law(t, e, "a new life is no update", e.MayGuessIDs && e.NewLife && !told, got != Updated)
	}
}

func TestEveryEffectOfAnUpdate(t *testing.T) {
	type E = struct {
		Facts
		Update
	}
	for e := range every(oneOf(func(e *E, v Kind) { e.Kind = v }, upTo(Value)...), oneOf(func(e *E, v Watch) { e.Bearing.Watch = v }, upTo(Touched)...),
		oneOf(func(e *E, v [][]any) { e.Paths = v }, nil, [][]any{{"spec"}}), flag(func(e *E) *bool { return &e.LooksAtAnything }),
		flag(func(e *E) *bool { return &e.OnlyLabels }), flag(func(e *E) *bool { return &e.Bearing.IsObject }),
		flag(func(e *E) *bool { return &e.Bearing.MentionsLabel }), flag(func(e *E) *bool { return &e.Absorbed }),
		oneOf(func(e *E, v Manifest) { e.Bearing.Manifest = v }, upTo(ObjectGoes)...)) {
		got, b := EffectOf(e.Facts, e.Update), e.Bearing
		isShown := b.Manifest >= ObjectStays || b.IsObject && e.Paths != nil && e.Kind != List && !e.LooksAtAnything
		isRuledOut := e.Absorbed || b.Watch == NothingWatched || b.Watch == Untouched && e.Paths != nil
		isBlind := e.Kind != Value && !isShown && !isRuledOut && b.Manifest == NothingShown
		law(t, e, "nothing holds up Settled", e.Kind == Value, got == Spares)
		law(t, e, "no ChangesWith conceals what a plan shows of the object", e.Kind != Value && isShown, got != Spares)
		law(t, e, "an object that a release drops is never read", e.Kind != Value && b.Manifest == ObjectGoes && !b.IsObject, got == Defers)
		law(t, e, "a ChangesWith whose paths stay, or a manifest that does, spares any other read", !isShown && (isRuledOut || b.Manifest == AllStays), got == Spares)
		law(t, e, "nothing else spares a Func", isBlind && e.LooksAtAnything, got == Defers)
		law(t, e, "an update that shows no fields defers", isBlind && e.Paths == nil, got == Defers)
		law(t, e, "only a plan of the object gives its fields", got == ShowsPlan, isShown)
		law(t, e, "only labels that nothing names spare it otherwise", isBlind && got == Spares, e.OnlyLabels && !b.MentionsLabel && b.Watch == NoWatch)

		e.Preview, e.Upstreams = true, []Upstream{{State: Updated, Updates: []Update{e.Update}}}
		law(t, e, "a preview defers by the effect", true, (Decide(e.Facts).Action == Defer) == (got == Defers))
		e.Object.Sighting = Missing
		law(t, e, "a miss defers behind any update", true, Decide(e.Facts).Action == Defer)
	}
}

func TestNoEdgeIsStoredToWhatMayNotBeInTheStack(t *testing.T) {
	chart := Upstream{Component: true}
	for situation, row := range map[string]struct {
		evidence EdgeEvidence
		want     bool
	}{
		"a resource that exists":                      {EdgeEvidence{}, true},
		"one that --target left uncreated":            {EdgeEvidence{Upstream: Upstream{State: Absent}}, false},
		"one that has failed, though it is stored":    {EdgeEvidence{Upstream: Upstream{State: Failed}, InStack: true}, false},
		"a component from an earlier up":              {EdgeEvidence{Upstream: chart, InStack: true}, true},
		"a new one whose outputs the engine took":     {EdgeEvidence{Upstream: chart, HasOutputs: true}, true},
		"a new one that names a child":                {EdgeEvidence{Upstream: chart, HasChild: true}, true},
		"a new one with no sign of itself":            {EdgeEvidence{Upstream: chart}, false},
		"the same in a preview, which stores nothing": {EdgeEvidence{Upstream: chart, Preview: true}, true},
	} {
		assert.Equal(t, row.want, MayStoreEdge(row.evidence), situation)
	}
}

func TestEveryReversal(t *testing.T) {
	for f := range every(sightings) {
		got, refusal := Reversed(f.Object)
		law(t, f, "only a certain miss is done", true, (got.Sighting == Ready) == (f.Object.Sighting == Missing))
		law(t, f, "a fault stays one", f.Object.Sighting == Unsure, got == f.Object)
		law(t, f, "what no check can tell is refused", true, (refusal != "") == (f.Object.Sighting == Inconclusive))
	}
}
