package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// FailIf is kube.FailIf.
func FailIf(producer pulumi.Resource, expr string) pulumi.ResourceOption {
	failed, err := parseExpr(expr)
	return option.New("kube.FailIf", func(s *option.Settings) error {
		if err != nil {
			return err
		}
		if failed.form == formCreate {
			return errors.New(`"create" always holds: name a failure, such as "condition=Synced=False"`)
		}
		token := sdk.TypeOf(producer)
		if _, custom := producer.(pulumi.CustomResource); !custom || !dialect.IsObject(token) {
			return errors.New("the producer is nil, or not a Kubernetes API object: pass the resource that the controller reports on")
		}
		s.Waits = true
		s.Upstreams = append(s.Upstreams, producer)
		w := watched{producer, token, failed}
		s.Guards, s.Sources = append(s.Guards, w.guard()), append(s.Sources, w.caughtUp())
		if dialect.IsObject(s.Type) {
			s.Exists = new(exists())
		}
		return nil
	})
}

// producerOf returns the object that a producer manages, and its use of a provider.
func producerOf(ctx context.Context, producer pulumi.Resource, token string) (at dialect.Object, use engine.Use, err error) {
	id, err := sdk.Await(ctx, producer.(pulumi.CustomResource).ID())
	if err != nil {
		return at, use, err
	}
	if at, err = dialect.ParseObject(token, fmt.Sprint(id.V)); err != nil {
		return at, use, err
	}
	// The type of a patch is not its kind.
	if v, err := value.At(ctx, producer, value.Path{"kind"}); err == nil {
		kind, _ := value.Decode[string](v)
		at.Kind = cmp.Or(kind, at.Kind)
	}
	use = engine.Use{Token: token, Holder: producer}
	// The child of a remote component comes without its provider.
	urn, err := sdk.URN(ctx, producer)
	if err == nil && urn.QualifiedType() != urn.Type() {
		use.URN = urn
	}
	return at, use, err
}

// watched is a producer, and what it says when it has failed.
type watched struct {
	producer pulumi.Resource
	token    string
	failed   expr
}

func nameOf(r pulumi.Resource) string {
	if urn, bare := sdk.BareURN(r); bare {
		return redact.Quote(urn.Name())
	}
	return redact.Quote(r.PulumiResourceName())
}

func (w watched) observe(ctx context.Context, t option.Target, block bool, judge func(dialect.Object, *unstructured.Unstructured) error) error {
	at, use, err := producerOf(ctx, w.producer, w.token)
	if err != nil {
		return err
	}
	return observe(ctx, t, use, at, block, func(obj *unstructured.Unstructured) error { return judge(at, obj) })
}

// judge returns a final error for a failure, and else a NotYet, which is rule.Lagging for a failure of an older spec.
func (w watched) judge(at dialect.Object, obj *unstructured.Unstructured) error {
	f, err := w.failed.find(obj)
	if err != nil {
		return fmt.Errorf("kube.FailIf: %w", err)
	}
	var old string
	if f.matches && f.ofStatus {
		if _, before := predated(obj, f.condition); before {
			old = olderThanSpec
		}
		old = cmp.Or(old, lag(obj, f.condition))
	}
	switch name := at.Kind + " " + redact.Quote(at.ID()); {
	case old != "":
		return &wait.NotYet{Reason: fmt.Sprintf("%s reports a failure that is %s: %s", name, old, f.saw), Saw: rule.Lagging}
	case f.matches:
		return fmt.Errorf("%s has failed: %s\n  fix that, and run the up again", name, redact.Line(f.saw))
	case obj == nil:
		return wait.ErrMissing
	}
	return &wait.NotYet{Reason: f.saw}
}

// guard never returns nil: it ends with a failure, or with its context.
func (w watched) guard() option.Check {
	return option.Check{What: "kube.FailIf cannot see " + nameOf(w.producer), Run: func(ctx context.Context, t option.Target, block bool) error {
		return w.observe(ctx, t, block, w.judge)
	}}
}

// caughtUp holds back the read of a ready object while the controller has yet to act on the producer's spec.
// A failure ends only a wait that this began: any other read of a ready object goes ahead, with a warning.
func (w watched) caughtUp() option.Check {
	var lagged atomic.Bool
	return option.Check{What: "the controller of " + nameOf(w.producer), Run: func(ctx context.Context, t option.Target, _ bool) error {
		var verdict error
		err := w.observe(ctx, t, false, func(at dialect.Object, obj *unstructured.Unstructured) error {
			_, failure := wait.Observe(w.judge(at, obj))
			switch {
			case obj != nil && mayLag(obj, nil) != "":
				lagged.Store(true)
				verdict = &wait.NotYet{Reason: fmt.Sprintf("the status of %s %s is %s", at.Kind, redact.Quote(at.ID()), mayLag(obj, nil)), Saw: rule.Lagging}
			case lagged.Load():
				verdict = failure
			case failure != nil && obj != nil:
				t.Warn("what is read may be old, because " + strings.Split(failure.Error(), "\n")[0])
			}
			return nil
		})
		if seen, _ := wait.Observe(err); seen.Sighting == rule.Unsure && lagged.Load() {
			return &wait.NotYet{Reason: seen.Reason, Saw: rule.Lagging}
		}
		return verdict
	}}
}
