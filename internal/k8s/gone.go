package k8s

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/internal/option"
)

// checkGone passes once nothing is left of what the read's ID or selector stands for.
func checkGone(ctx context.Context, t option.Target, block bool) error {
	judge := func(left []*unstructured.Unstructured) error {
		for _, obj := range left {
			t.Found(cluster.AddressOf(obj).ID())
		}
		return cluster.IsGone(append(left, nil)[0])
	}
	if q, ok := t.Query.(query); ok {
		return cluster.PassIfMissing(sourceOf(t).observeAll(ctx, q, block, judge))
	}
	at, err := dialect.ParseObject(t.Type, t.ID)
	if err != nil {
		return err
	}
	return cluster.PassIfMissing(sourceOf(t).observe(ctx, at, block, func(obj *unstructured.Unstructured) error {
		if obj == nil {
			return at.CheckMiss()
		}
		return judge([]*unstructured.Unstructured{obj})
	}))
}
