package k8s

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// checkAnswered passes unless an annotation asks one of the producers to act, and nothing shows that its controller has.
// Its status may show that, and so may a write to the object that is read. Either can come first, so this never watches.
// The state of a producer that is missing is nil.
func checkAnswered(ctx context.Context, t option.Target, producers []*unstructured.Unstructured) error {
	for _, own := range producers {
		if own == nil {
			continue
		}
		request, isOpen := health.UnansweredRequest(own)
		if !isOpen {
			continue
		}
		isWritten, err := isWrittenSince(ctx, t, request.At)
		if err != nil {
			return err
		}
		if !isWritten {
			return wait.NotYetf("%s: %s", health.Label(own), request)
		}
	}
	return nil
}

// isWrittenSince reports whether the read has objects in a cluster, and a controller has written to each of them since a time.
func isWrittenSince(ctx context.Context, t option.Target, since time.Time) (isWritten bool, err error) {
	if !dialect.IsObject(t.Type) {
		return false, nil
	}
	judge := func(objects []*unstructured.Unstructured) error {
		isWritten = len(objects) > 0 && !slices.ContainsFunc(objects, func(obj *unstructured.Unstructured) bool {
			return obj == nil || health.WrittenByController(obj).Before(since)
		})
		return nil
	}
	if q, ok := t.Query.(query); ok {
		err = sourceOf(t).observeAll(ctx, q, false, judge)
	} else if at, malformed := dialect.ParseObject(t.Type, t.ID); malformed == nil {
		err = sourceOf(t).observe(ctx, at, false, func(obj *unstructured.Unstructured) error { return judge([]*unstructured.Unstructured{obj}) })
	}
	if wait.Saw(err) == rule.Missing {
		return false, nil
	}
	return isWritten, err
}

// unlessAsked is the judgement that an object's own status is not from before an annotation that asks its controller to act.
func unlessAsked(obj *unstructured.Unstructured) error {
	if request, isOpen := health.UnansweredRequest(obj); isOpen && request.IsCertain {
		return &wait.NotYet{Reason: request.String()}
	}
	return nil
}
