package k8s

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

func parseUntil(exprs []string) ([]expr, error) {
	if len(exprs) == 0 {
		return nil, errors.New(`there is no expression: pass one, such as "condition=Ready"`)
	}
	parsed := make([]expr, len(exprs))
	for i, text := range exprs {
		var err error
		if parsed[i], err = parseExpr(text); err != nil {
			return nil, err
		}
		if parsed[i].form == formDelete {
			return nil, errors.New(`a deleted object cannot be read: use "delete" with kube.FailIf only`)
		}
	}
	return parsed, nil
}

func ready(what string, exprs []expr) option.Check {
	return option.Check{What: what, Run: func(ctx context.Context, t option.Target, block bool) error {
		at, err := dialect.ParseObject(t.Type, t.ID)
		if err != nil {
			return err
		}
		return observe(ctx, t.Pulumi, t.Provider, at, block, func(obj *unstructured.Unstructured) error {
			if obj == nil {
				return wait.ErrMissing
			}
			for _, e := range exprs {
				met, saw, err := e.holds(obj)
				if err != nil {
					return err
				}
				if !met {
					return &wait.NotYet{Reason: saw}
				}
			}
			return nil
		})
	}}
}

func typeOf(r pulumi.Resource) string {
	if sdk.IsNil(r) {
		return ""
	}
	if urn, bare := sdk.BareURN(r); bare {
		return string(urn.Type())
	}
	return r.PulumiResourceType()
}

// guard never returns nil: it ends with a failure, or with its context.
func guard(producer pulumi.Resource, token string, failed expr) option.Check {
	return option.Check{Run: func(ctx context.Context, t option.Target, block bool) error {
		id, err := sdk.Await(ctx, producer.(pulumi.CustomResource).ID())
		if err != nil {
			return err
		}
		at, err := dialect.ParseObject(token, fmt.Sprint(id.V))
		if err != nil {
			return err
		}
		// A group's children come without their provider, so the read's is the next best.
		provider := sdk.ProviderOf(producer, dialect.Kubernetes)
		if provider == nil && sdk.Package(t.Type) == dialect.Kubernetes {
			provider = t.Provider
		}
		return observe(ctx, t.Pulumi, provider, at, block, func(obj *unstructured.Unstructured) error {
			met, saw, err := failed.holds(obj)
			if err != nil {
				return fmt.Errorf("kube.FailIf: %w", err)
			}
			if met && failed.form == formJSONPath {
				_, old := stale(obj, nil)
				met = !old
			}
			if !met {
				return &wait.NotYet{Reason: saw}
			}
			return fmt.Errorf("%s %s has failed: %s\n  fix that, and run the up again", at.Kind, redact.Quote(at.ID()), redact.Line(saw))
		})
	}}
}

// Until is kube.Until.
func Until(exprs ...string) pulumi.ResourceOption {
	parsed, err := parseUntil(exprs)
	return option.New("kube.Until", func(s *option.Settings) error {
		if err != nil {
			return err
		}
		if !dialect.IsObject(s.Type) {
			return errors.New("what is read is not a Kubernetes API object: use read.Until")
		}
		s.Waits = true
		s.Ready = append(s.Ready, ready(redact.List(exprs), parsed))
		return nil
	})
}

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
		token := typeOf(producer)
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
