package k8s

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
	"github.com/readafter/readafter/output"
)

// List is kube.List.
func List[T any](ctx *pulumi.Context, apiVersion, kind, name string, selector pulumi.Input, opts ...pulumi.ResourceOption) output.Output[[]T] {
	var misuse error
	if _, ok := selector.(option.Selector); !ok {
		misuse = errors.New("kube.List needs a selector: pass kube.Matching or kube.OwnedBy")
	}
	if !apiVersionForm.MatchString(apiVersion) || !kindForm.MatchString(kind) {
		misuse = fmt.Errorf(`%s and %s are not an apiVersion and a kind: write them as a manifest does, like "apps/v1" and "Deployment"`,
			redact.Quote(apiVersion), redact.Quote(kind))
	}
	token := dialect.Object{APIVersion: apiVersion, Kind: kind}.Token()
	return hold.List[T](ctx, token, name, selector, apiVersion == "v1" && kind == "Secret", misuse, opts)
}

var (
	apiVersionForm = regexp.MustCompile(`^([a-z0-9.-]+/[a-z][a-z0-9-]*|v1)$`)
	kindForm       = regexp.MustCompile(`^[A-Z][\w-]*$`)
)

// AtLeast is kube.AtLeast.
func AtLeast(n int) pulumi.ResourceOption {
	return option.New("kube.AtLeast", func(s *option.Settings) error {
		switch {
		case s.Kind != rule.List:
			return errors.New("it is for kube.List: use that, or drop the option")
		case n < 0:
			return fmt.Errorf("the number is %d: give 0 or more", n)
		}
		extend(s, func(r *requirements) { r.atLeast = &n })
		return nil
	})
}

// checkList passes once there are enough objects, each of which meets every condition and is not about to be replaced by a producer.
func (r *requirements) checkList(ctx context.Context, t option.Target, block bool) error {
	q, _ := t.Query.(query) // List has made sure of that.
	for {
		var listed []*unstructured.Unstructured
		err := sourceOf(t).observeAll(ctx, q, block, func(all []*unstructured.Unstructured) error {
			// A Pod that was evicted will never be ready, and another has taken its place.
			if t.WaitsForObject {
				all = slices.DeleteFunc(all, health.IsRemnant)
			}
			listed = all
			return r.judgeList(t, q, all)
		})
		if err != nil {
			return err
		}
		objects, waited := []map[string]any{}, false
		for _, obj := range listed {
			waitedHere, err := r.awaitFirstStatus(ctx, t, obj, block)
			if err != nil {
				return err
			}
			objects, waited = append(objects, obj.Object), waited || waitedHere
		}
		if !waited {
			r.seen.Store(nil)
			t.Listed(objects)
			return nil
		}
	}
}

// judgeList names the first object that does not pass. A failure counts before any "not yet".
func (r *requirements) judgeList(t option.Target, q query, all []*unstructured.Unstructured) error {
	var unready []string
	r.seen.Store(nil)
	for _, obj := range all {
		seen, err := wait.Observe(allOf(r.judges...)(obj))
		if seen.Sighting == rule.Ready {
			continue
		}
		if unready == nil || seen.Sighting == rule.GivenUp {
			r.seen.Store(obj)
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", health.Label(obj), err)
		case seen.Sighting == rule.GivenUp:
			return wait.GivenUpf("%s: %s", health.Label(obj), seen.Reason)
		}
		unready = append(unready, health.Label(obj)+": "+seen.Reason)
	}
	wanted := 0
	if r.atLeast != nil {
		wanted = *r.atLeast
	} else if t.WaitsForObject {
		wanted = 1
	}
	switch {
	case unready != nil:
		return wait.NotYetf("%d of %d are ready; %s", len(all)-len(unready), max(len(all), wanted), unready[0])
	case len(all) == 0 && wanted > 0:
		return q.nothing()
	case len(all) < wanted:
		return wait.NotYetf("there are %d of %d", len(all), wanted)
	}
	return nil
}
