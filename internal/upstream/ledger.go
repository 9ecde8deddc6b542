package upstream

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/helm"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/secrecy"
	"github.com/readafter/readafter/internal/value"
)

// Ledger is the Inspector of a run on the engine. It remembers what it has learnt, and is safe for concurrent use.
type Ledger struct {
	engine   *engine.Engine
	dialects *dialect.Session
	reads    *Reads

	customs     memo.Map[pulumi.Resource, Upstream]
	secrets     memo.Map[string, secrecy.Set]
	plans       memo.Map[resource.URN, dialect.Plan]
	comparisons memo.Map[comparisonKey, comparison]
	upgrades    memo.Map[resource.URN, *helm.Upgrade]
	// warnings has each that has been printed.
	warnings sync.Map
	// identities has, for each type, the stored resources by what identifies their objects.
	identities memo.Map[tokens.Type, map[string]resource.URN]
	// replies has the raw outputs of each custom resource whose Go value has been inspected, by URN.
	replies sync.Map
	// knownChildren has, by a remote component's URN, the URNs of the children that its outputs name.
	knownChildren sync.Map
	// haveDroppedChild has the URN of each component that NoteDroppedChild was given.
	haveDroppedChild sync.Map
	children         childFailures
	// componentsPassAsCustom is true if the program registers each remote component as a custom resource.
	componentsPassAsCustom atomic.Bool
}

// NewLedger returns the ledger of a run.
func NewLedger(x *dialect.Session, reads *Reads) *Ledger {
	return &Ledger{engine: x.Engine(), dialects: x, reads: reads}
}

// EnsureBuiltinProvider is as for engine.Engine.
func (l *Ledger) EnsureBuiltinProvider() error { return l.engine.EnsureBuiltinProvider() }

// Custom goes by the engine's reply to the registration of r, which costs no request.
func (l *Ledger) Custom(r pulumi.CustomResource) ([]Upstream, error) {
	if read, ours := l.reads.find(r); ours {
		result, err := read.await()
		return result.FollowedAs, err
	}
	u, err := l.customs.Get(r, func() (Upstream, error) {
		urn, err := sdk.URN(l.engine.Context(), r)
		if errors.Is(err, sdk.ErrUnread) && l.engine.IsPreview() {
			return Upstream{Label: label(r.PulumiResourceName(), r.PulumiResourceType()), State: rule.Absent}, nil
		}
		if err != nil {
			return Upstream{}, err
		}
		evidence, err := l.evidenceInReply(urn, r)
		return New(urn, rule.StateOfCustom(evidence)), err
	})
	return []Upstream{u}, err
}

// ByURN goes by the engine's record, which costs one request a run.
func (l *Ledger) ByURN(urn resource.URN, mayEnclose bool) ([]Upstream, error) {
	if read, ours := l.reads.find(urn); ours {
		result, err := read.await()
		return result.FollowedAs, err
	}
	record, err := l.engine.Describe(urn)
	if err != nil {
		return nil, err
	}
	if record.Component {
		u, err := l.component(urn, rule.ComponentEvidence{MayEncloseRead: mayEnclose})
		return []Upstream{u}, err
	}
	evidence, err := l.evidenceInRecord(urn, record)
	return []Upstream{New(urn, rule.StateOfCustom(evidence))}, err
}

func (l *Ledger) evidenceInReply(urn resource.URN, r pulumi.CustomResource) (e rule.CustomEvidence, err error) {
	raw, err := sdk.RawOutputs(l.engine.Context(), r)
	if err != nil {
		return e, err
	}
	if raw == nil {
		return l.askEngine(urn)
	}
	l.replies.Store(urn, raw)
	e = rule.CustomEvidence{Preview: l.engine.IsPreview(), HasID: sdk.IDOf(raw) != "", HasOutputs: len(sdk.Own(raw)) > 0}
	switch {
	case e.HasID && !e.HasOutputs && e.Preview:
		e.ProviderUnknown, err = l.isProviderUnknown(engine.Use{Token: string(urn.Type()), Holder: r})
	// A type that declares no outputs has no field that could show a failure, or a skip under --continue-on-error.
	case e.HasID && !e.HasOutputs && len(value.Declared(r)) == 0:
		return l.askEngine(urn)
	case e.HasID && !e.HasOutputs:
		// The SDK leaves the fields of a resource unknown if the engine says that its step has failed or was skipped.
		e.LostOutputs = sdk.AnyUnknown(l.engine.Context(), value.Declared(r))
	case !e.HasID && e.HasOutputs && e.Preview:
		// With an older engine a stock read looks like this too, and only its record has its ID.
		if modern, err := l.engine.CanCheckExistence(); modern || err != nil {
			return e, err
		}
		return l.askEngine(urn)
	}
	return e, err
}

func (l *Ledger) askEngine(urn resource.URN) (rule.CustomEvidence, error) {
	record, err := l.engine.Describe(urn)
	if err != nil {
		return rule.CustomEvidence{}, err
	}
	return l.evidenceInRecord(urn, record)
}

func (l *Ledger) evidenceInRecord(urn resource.URN, record engine.Record) (e rule.CustomEvidence, err error) {
	e = rule.CustomEvidence{Preview: l.engine.IsPreview(), Skipped: !record.Found, HasID: record.ID != "", HasOutputs: len(record.Outputs) > 0}
	switch isProvider := record.Provider == ""; {
	case !e.HasID || e.HasOutputs || isProvider:
	case e.Preview:
		e.ProviderUnknown, err = l.isProviderUnknown(engine.Use{Token: string(urn.Type()), URN: urn})
	default:
		var stored resource.PropertyMap
		stored, err = l.storedOutputs(urn)
		e.LostOutputs = len(sdk.Own(stored)) > 0
	}
	return e, err
}

func (l *Ledger) isProviderUnknown(use engine.Use) (bool, error) {
	provider, err := l.engine.ProviderOf(use)
	return !provider.Config.Known, err
}

func (l *Ledger) storedOutputs(urn resource.URN) (resource.PropertyMap, error) {
	snapshot, err := l.engine.Snapshot()
	if err != nil {
		return nil, err
	}
	return snapshot.Outputs(urn)
}

// Outputs returns what this run has made of a custom upstream, with its ID under "id". It is nil for a
// component, and for an upstream that has no outputs to give. The caller must not change the map.
func (l *Ledger) Outputs(u Upstream) (resource.PropertyMap, error) {
	urn := resource.URN(u.URN)
	if raw, ok := l.replies.Load(urn); ok {
		return raw.(resource.PropertyMap), nil
	}
	if read, ours := l.reads.find(urn); ours {
		result, err := read.await()
		return result.Outputs, err
	}
	if u.Component || u.Lost() {
		return nil, nil
	}
	record, err := l.engine.Describe(urn)
	outputs := record.Outputs.Copy()
	outputs["id"] = resource.NewProperty(record.ID)
	return outputs, err
}

// WasSkipped reports whether an up has skipped a read because a dependency failed, and so answered with its old outputs.
// That needs asking only behind an upstream that is known by URN alone: there, an update that failed halfway looks like a success.
func (l *Ledger) WasSkipped(read resource.URN, upstreams []Upstream) (bool, error) {
	if l.engine.IsPreview() {
		return false, nil
	}
	for _, u := range upstreams {
		_, replied := l.replies.Load(resource.URN(u.URN))
		_, ours := l.reads.find(resource.URN(u.URN))
		if !replied && !ours {
			record, err := l.engine.DescribeNow(read)
			return !record.Found, err
		}
	}
	return false, nil
}

// ThroughReads returns the upstreams that have a URN, together with those of any of our reads among them, and so on.
// A Find is itself left out, because in its first run its users follow only its upstreams.
func (l *Ledger) ThroughReads(upstreams []Upstream) ([]Upstream, error) {
	var all []Upstream
	type way struct {
		urn      string
		indirect bool
	}
	seen := map[way]bool{}
	for next := slices.Clone(upstreams); len(next) > 0; next = next[1:] {
		u := next[0]
		reached := way{u.URN, u.Indirect}
		if u.URN == "" || seen[reached] {
			continue
		}
		seen[reached] = true
		read, ours := l.reads.find(resource.URN(u.URN))
		if !ours {
			all = append(all, u)
			continue
		}
		result, err := read.await()
		if err != nil {
			return nil, err
		}
		behind := result.Upstreams
		if !result.IsFind {
			all = append(all, u)
		}
		// What lies behind a Find takes its place, so it is direct only if the Find is.
		if u.Indirect || !result.IsFind {
			behind = asIndirect(behind)
		}
		next = append(next, behind...)
	}
	return Merge(all), nil
}
