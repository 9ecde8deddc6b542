package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

// demand is what the options ask of one producer.
type demand struct {
	// failures are the expressions of FailIf.
	failures []expr
	// mustBeHealthy is set by ProducedBy.
	mustBeHealthy bool
}

// producer is one object whose controller makes what a read waits for.
type producer struct {
	demand
	at  dialect.Object
	use engine.Use
	// script stands in for the cluster in a unit test.
	script func() (map[string]any, error)
	health judgement

	// seen is the state that was judged last, or nil if it was missing. passed is true if that passed.
	seen   atomic.Pointer[unstructured.Unstructured]
	passed atomic.Bool
}

func (p *producer) String() string {
	return strings.TrimSpace(p.at.Kind + " " + redact.Quote(p.at.ID()))
}

// locateManaged returns the object that a resource manages, and its use of a provider.
func locateManaged(ctx context.Context, t option.Target, r pulumi.Resource) (at dialect.Object, use engine.Use, err error) {
	urn, err := sdk.URN(ctx, r)
	if err != nil {
		return at, use, err
	}
	use = engine.Use{Token: string(urn.Type()), Plugin: ofKubernetes, Holder: r}
	record, err := run.Of(t.Pulumi).Engine.Describe(urn)
	if err != nil {
		return at, use, err
	}
	// The child of a remote component comes without its provider.
	if urn.QualifiedType() != urn.Type() {
		use.URN = urn
	}
	at, err = dialect.ParseObject(use.Token, record.ID)
	// The type of a patch, or of an extension package, need not be that of its kind.
	if kind, version := record.Outputs["kind"], record.Outputs["apiVersion"]; kind.IsString() && version.IsString() {
		at.Kind, at.APIVersion = kind.StringValue(), version.StringValue()
	}
	return at, use, err
}

// observe gets or watches the producer, or takes its next state from the script of a unit test.
func (p *producer) observe(ctx context.Context, t option.Target, block bool, judge judgement) error {
	if p.script != nil {
		fields, err := p.script()
		if fields != nil {
			// A script may leave out the kind, as that of a read may. For a group it stands for one custom resource.
			token := cmp.Or(p.use.Token, "kubernetes:example.com/v1:Object")
			return judge(&unstructured.Unstructured{Object: dialect.Of(token).Stage(token, p.at.Name, fields)})
		}
		if wait.Saw(err) == rule.Missing {
			return judge(nil)
		}
		return err
	}
	return observe(ctx, t, p.use, p.at, block, judge)
}

// judge passes a producer that has caught up with its spec and has not failed, and is healthy if it must be.
func (p *producer) judge(obj *unstructured.Unstructured) error {
	seen, err := wait.Observe(p.judgeState(obj))
	p.seen.Store(obj)
	p.passed.Store(seen.Sighting == rule.Ready)
	switch {
	case err != nil || seen.Sighting == rule.Ready:
		return err
	case seen.Sighting == rule.GivenUp:
		return wait.GivenUpf("%s has failed: %s", p, strings.TrimPrefix(seen.Reason, "it has failed: "))
	}
	return wait.NotYetf("%s: %s", p, seen.Reason)
}

func (p *producer) judgeState(obj *unstructured.Unstructured) error {
	var judges []judgement
	for _, e := range p.failures {
		judges = append(judges, e.isNoFailure)
	}
	switch {
	case p.mustBeHealthy:
		judges = append(judges, p.health)
	case obj != nil:
		onlyPaths := !slices.ContainsFunc(p.failures, func(e expr) bool { return e.form != formJSONPath })
		judges = append(judges, func(obj *unstructured.Unstructured) error { return unlessStale(obj, nil, onlyPaths) })
	}
	return allOf(judges...)(obj)
}

// isNoFailure passes unless e holds on obj, which may be nil. A failure of an older spec is only "not yet".
func (e expr) isNoFailure(obj *unstructured.Unstructured) error {
	f, err := e.find(obj)
	if err != nil {
		return fmt.Errorf("kube.FailIf: %w", err)
	}
	if !f.matches {
		return nil
	}
	var old string
	if f.ofStatus {
		old = staleness(obj, f.condition, e.form == formJSONPath)
		if old == "" && (isPredated(obj, f.condition) || e.findsOnlyOldTimes(obj)) {
			old = olderThanSpec
		}
	}
	if old != "" {
		return wait.NotYetf("its controller has not looked at the current spec: it reports a failure that is %s: %s", old, f.saw)
	}
	return wait.GivenUpf("%s", f.saw)
}

// findsOnlyOldTimes reports whether a path such as .status.lastFailureTime finds a time that is not after the last
// change to the spec. Such a field outlives the rest of the status, which may already be about the new spec.
func (e expr) findsOnlyOldTimes(obj *unstructured.Unstructured) bool {
	template, err := e.template()
	if e.form != formJSONPath || err != nil || obj.GetGeneration() < 2 {
		return false
	}
	results, _ := template.FindResults(obj.Object) // The caller has evaluated it already.
	for _, v := range slices.Concat(results...) {
		if at, err := time.Parse(time.RFC3339, fmt.Sprint(v.Interface())); err != nil || at.After(datesOf(obj).spec) {
			return false
		}
	}
	return true
}

// mayStillReplace reports whether the producer has no status yet, and is newer than obj. Then obj is not of its making.
func (p *producer) mayStillReplace(obj *unstructured.Unstructured) bool {
	own := p.seen.Load()
	if own == nil || len(statusOf(own)) > 0 {
		return false
	}
	made, ownMade := obj.GetCreationTimestamp(), own.GetCreationTimestamp()
	return made.Before(&ownMade) && !slices.ContainsFunc(obj.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == own.GetUID() })
}

// canHaveStatus reports whether the producer's kind has a status that only its controller writes.
func (p *producer) canHaveStatus(ctx context.Context, t option.Target) (bool, error) {
	c, err := clusterOf(ctx, t, p.use, p.at.Namespace, true)
	if err != nil {
		return false, err
	}
	where, err := c.collectionOf(p.at)
	if err != nil {
		return false, c.classify(err, "get", p.at, where)
	}
	return where.hasStatus, nil
}

// FailIf is kube.FailIf.
func FailIf(r pulumi.Resource, text string) pulumi.ResourceOption {
	failure, err := parseExpr(text)
	if err == nil && failure.form == formCreate {
		err = errors.New(`"create" always holds: name a failure, such as "condition=Synced=False"`)
	}
	return producerOption("kube.FailIf", r, demand{failures: []expr{failure}}, err)
}

// ProducedBy is kube.ProducedBy.
func ProducedBy(r pulumi.Resource) pulumi.ResourceOption {
	return producerOption("kube.ProducedBy", r, demand{mustBeHealthy: true}, nil)
}

func producerOption(name string, r pulumi.Resource, d demand, err error) pulumi.ResourceOption {
	if !isObject(r) && !isGroup(r) {
		err = cmp.Or(err, errors.New("the producer is nil, or is neither a Kubernetes API object nor a ConfigFile, ConfigGroup or Chart: "+
			"pass the resource that the controller reports on"))
	}
	return option.New(name, func(s *option.Settings) error {
		if err != nil {
			return err
		}
		s.Upstreams = append(s.Upstreams, r)
		extend(s, func(all *readiness) { all.name(r, d) })
		return nil
	})
}
