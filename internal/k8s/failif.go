package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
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
		s.Guards = append(s.Guards, guard(producer, token, failed))
		if dialect.IsObject(s.Type) {
			exists := ready("it to exist", nil)
			s.Exists = &exists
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

// guard never returns nil: it ends with a failure, or with its context.
func guard(producer pulumi.Resource, token string, failed expr) option.Check {
	name := producer.PulumiResourceName()
	if urn, bare := sdk.BareURN(producer); bare {
		name = urn.Name()
	}
	return option.Check{What: "kube.FailIf cannot see " + redact.Quote(name), Run: func(ctx context.Context, t option.Target, block bool) error {
		at, use, err := producerOf(ctx, producer, token)
		if err != nil {
			return err
		}
		return observe(ctx, t.Pulumi, use, at, block, func(obj *unstructured.Unstructured) error {
			met, saw, err := failed.holds(obj)
			if err != nil {
				return fmt.Errorf("kube.FailIf: %w", err)
			}
			if met && failed.form == formJSONPath {
				_, old := stale(obj, nil)
				met = !old
			}
			switch {
			case met:
				return fmt.Errorf("%s %s has failed: %s\n  fix that, and run the up again", at.Kind, redact.Quote(at.ID()), redact.Line(saw))
			case obj == nil:
				return wait.ErrMissing
			}
			return &wait.NotYet{Reason: saw}
		})
	}}
}
