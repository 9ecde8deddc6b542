package k8s

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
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

func allHold(exprs []expr, obj *unstructured.Unstructured) error {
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
}

// ready is the check of one read.
func ready(what string, exprs []expr) option.Check {
	var passed atomic.Pointer[unstructured.Unstructured]
	return option.Check{
		What: what,
		Run: func(ctx context.Context, t option.Target, block bool) error {
			at, err := dialect.ParseObject(t.Type, t.ID)
			if err != nil {
				return err
			}
			return observe(ctx, t.Pulumi, useOf(t), at, block, func(obj *unstructured.Unstructured) error {
				if obj == nil {
					return cmp.Or(at.CheckMiss(), wait.ErrMissing)
				}
				err := allHold(exprs, obj)
				if err == nil {
					passed.Store(obj)
				}
				return err
			})
		},
		Verify: func(outputs map[string]any) error { return verify(exprs, passed.Load(), outputs) },
	}
}

// verify checks that what the provider read is the object on which the expressions held.
func verify(exprs []expr, passed *unstructured.Unstructured, outputs map[string]any) error {
	// A round trip makes whole numbers of Pulumi's floats.
	text, err := json.Marshal(outputs)
	got := &unstructured.Unstructured{}
	if err != nil || got.UnmarshalJSON(text) != nil || got.GetUID() != passed.GetUID() {
		return errors.New("the provider read another object than the one that was watched: it has been made anew, or they are on different clusters\n" +
			"  give the provider a kubeconfig of its own: KUBECONFIG may differ in its process, as under the Automation API or EnvVarMappings")
	}
	if got.GetResourceVersion() == passed.GetResourceVersion() {
		return nil
	}
	seen, err := wait.Observe(allHold(exprs, got))
	if err == nil && seen.Sighting != rule.Ready {
		return fmt.Errorf("the object was ready, but changed before it was read: %s\n  run the up again", redact.Line(seen.Reason))
	}
	return err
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
