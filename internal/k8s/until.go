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
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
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

// useOf is the use of the read itself.
func useOf(t option.Target) engine.Use {
	if t.Provider == nil {
		return engine.Use{Token: t.Type}
	}
	return engine.Use{Token: t.Type, Given: []pulumi.ProviderResource{t.Provider}}
}

// allHold passes on the worst news.
func allHold(exprs []expr) judgement {
	return func(obj *unstructured.Unstructured) (lagging error) {
		for _, e := range exprs {
			if err := e.holds(obj); wait.IsLagging(err) {
				lagging = err
			} else if err != nil {
				return err
			}
		}
		return lagging
	}
}

// anyHolds passes on the best news.
func anyHolds(exprs []expr) judgement {
	return func(obj *unstructured.Unstructured) error {
		var (
			lagging, failed error
			reasons         []string
		)
		for _, e := range exprs {
			err := e.holds(obj)
			switch seen, final := wait.Observe(err); {
			case err == nil:
				return nil
			case final != nil:
				failed = final
			case seen.Sighting == rule.Lagging:
				lagging = err
			default:
				reasons = append(reasons, seen.Reason)
			}
		}
		return cmp.Or[error](lagging, failed, &wait.NotYet{Reason: strings.Join(reasons, ", and ")})
	}
}

// ready is the check of one read. judge is given only an object that exists.
func ready(what string, judge judgement) option.Check {
	var passed atomic.Pointer[unstructured.Unstructured]
	return option.Check{
		What: what,
		Run: func(ctx context.Context, t option.Target, block bool) error {
			keep := func(obj *unstructured.Unstructured) error {
				err := judge(obj)
				if err == nil || wait.IsLagging(err) {
					passed.Store(obj)
					t.Found(dialect.Object{Namespace: obj.GetNamespace(), Name: obj.GetName()}.ID())
				}
				return err
			}
			if q, ok := t.Query.(query); ok {
				return q.observe(ctx, t, block, keep)
			}
			at, err := dialect.ParseObject(t.Type, t.ID)
			if err != nil {
				return err
			}
			return observe(ctx, t, useOf(t), at, block, func(obj *unstructured.Unstructured) error {
				if obj == nil {
					return cmp.Or(at.CheckMiss(), wait.ErrMissing)
				}
				return keep(obj)
			})
		},
		Verify: func(outputs map[string]any) error { return verify(judge, passed.Load(), outputs) },
	}
}

func exists() option.Check { return ready("it to exist", allHold(nil)) }

// verify checks that what the provider read is the object that passed.
func verify(judge judgement, passed *unstructured.Unstructured, outputs map[string]any) error {
	got, err := normal(outputs)
	if err != nil || got.GetUID() != passed.GetUID() {
		return errors.New("the provider read another object than the one that was watched: it has been made anew, or they are on different clusters\n" +
			"  give the provider a kubeconfig of its own: KUBECONFIG may differ in its process, as under the Automation API or EnvVarMappings")
	}
	if got.GetResourceVersion() == passed.GetResourceVersion() {
		return nil
	}
	seen, err := wait.Observe(judge(got))
	if err == nil && seen.Sighting == rule.Unready {
		return fmt.Errorf("the object was ready, but changed before it was read: %s\n  run the up again", redact.Line(seen.Reason))
	}
	return err
}

// readiness is an option that waits for a judgement, or fails with err.
func readiness(name, what string, judge judgement, err error) pulumi.ResourceOption {
	return option.New(name, func(s *option.Settings) error {
		if err != nil {
			return err
		}
		if !dialect.IsObject(s.Type) {
			return errors.New("what is read is not a Kubernetes API object: use read.Until")
		}
		s.Waits = true
		s.Ready = append(s.Ready, ready(what, judge))
		return nil
	})
}

// Until is kube.Until.
func Until(exprs ...string) pulumi.ResourceOption {
	parsed, err := parseUntil(exprs)
	return readiness("kube.Until", redact.List(exprs), allHold(parsed), err)
}

// UntilAny is kube.UntilAny.
func UntilAny(exprs ...string) pulumi.ResourceOption {
	parsed, err := parseUntil(exprs)
	return readiness("kube.UntilAny", "any of "+redact.List(exprs), anyHolds(parsed), err)
}

// Ready is kube.Ready.
func Ready() pulumi.ResourceOption { return readiness("kube.Ready", "it to be ready", healthy, nil) }

// When is kube.When.
func When(f func(*unstructured.Unstructured) error) pulumi.ResourceOption {
	var err error
	if f == nil {
		err = reader.ErrNilFunc
	}
	return readiness("kube.When", "its kube.When function", func(obj *unstructured.Unstructured) error {
		return redact.Call(obj.GetKind() == "Secret", func() error { return f(obj.DeepCopy()) })
	}, err)
}
