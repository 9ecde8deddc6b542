package k8s

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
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
			return nil, errors.New(`a deleted object cannot be read: wait for that with read.Gone`)
		}
	}
	return parsed, nil
}

// ofKubernetes is the plugin whose provider serves every Kubernetes object, whichever package its type is from.
var ofKubernetes = sdk.Plugin{Package: dialect.Kubernetes}

// useOf returns what the engine needs to find the provider of the read itself.
func useOf(t option.Target) engine.Use {
	use := engine.Use{Token: t.Type, Plugin: ofKubernetes}
	if t.Provider != nil {
		use.Given = []pulumi.ProviderResource{t.Provider}
	}
	return use
}

// allOf returns a judgement that asks every one of judges, and passes if all do. A failure counts before any "not yet".
func allOf(judges ...judgement) judgement {
	return func(obj *unstructured.Unstructured) (first error) {
		for _, judge := range judges {
			err := judge(obj)
			if saw := wait.Saw(err); saw == rule.Unseen || saw == rule.GivenUp {
				return err
			}
			first = cmp.Or(first, err)
		}
		return first
	}
}

func allHold(exprs []expr) judgement {
	var judges []judgement
	for _, e := range exprs {
		judges = append(judges, e.holds)
	}
	return allOf(judges...)
}

// anyHolds passes if one of the expressions does.
func anyHolds(exprs []expr) judgement {
	return func(obj *unstructured.Unstructured) error {
		var (
			failure error
			reasons []string
		)
		for _, e := range exprs {
			seen, final := wait.Observe(e.holds(obj))
			switch {
			case seen.Sighting == rule.Ready:
				return nil
			case final != nil:
				failure = final
			default:
				reasons = append(reasons, seen.Reason)
			}
		}
		return cmp.Or[error](failure, &wait.NotYet{Reason: strings.Join(reasons, ", and ")})
	}
}

// condition returns an option that waits for a judgement, or fails with err. Each read gets a judgement of its own.
func condition(name, what string, newJudge func() judgement, err error) pulumi.ResourceOption {
	return option.New(name, func(s *option.Settings) error {
		if err := cmp.Or(err, s.CheckTakesConditions()); err != nil {
			return err
		}
		if !dialect.IsObject(s.Type) {
			return errors.New("what is read is not a Kubernetes API object: use read.Until")
		}
		extend(s, func(r *readiness) { r.whats, r.judges = append(r.whats, what), append(r.judges, newJudge()) })
		return nil
	})
}

// Until is kube.Until.
func Until(exprs ...string) pulumi.ResourceOption {
	parsed, err := parseUntil(exprs)
	return condition("kube.Until", redact.List(exprs), func() judgement { return allHold(parsed) }, err)
}

// UntilAny is kube.UntilAny.
func UntilAny(exprs ...string) pulumi.ResourceOption {
	parsed, err := parseUntil(exprs)
	return condition("kube.UntilAny", "any of "+redact.List(exprs), func() judgement { return anyHolds(parsed) }, err)
}

// Ready is kube.Ready.
func Ready() pulumi.ResourceOption {
	return condition("kube.Ready", "it to be ready", newHealthJudge, nil)
}

// When is kube.When.
func When(f func(*unstructured.Unstructured) error) pulumi.ResourceOption {
	var err error
	if f == nil {
		err = reader.ErrNilFunc
	}
	judge := func(obj *unstructured.Unstructured) error {
		return redact.Call(obj.GetKind() == "Secret", func() error { return f(obj.DeepCopy()) })
	}
	return condition("kube.When", "its kube.When function", func() judgement { return judge }, err)
}
