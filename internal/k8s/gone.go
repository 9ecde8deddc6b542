package k8s

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// isGone is the judgement of read.Gone. Its reason says what holds a deletion up.
func isGone(obj *unstructured.Unstructured) error {
	if obj == nil {
		return nil
	}
	if obj.GetDeletionTimestamp() == nil {
		return wait.NotYetf("%s is still there, and nothing has deleted it", labelOf(obj))
	}
	reason := labelOf(obj) + " is being deleted"
	if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
		reason += ", and has the finalizers " + redact.List(finalizers)
	}
	// A Namespace reports what is left in it.
	for _, c := range conditionsOf(statusOf(obj)) {
		if obj.GetKind() == "Namespace" && c.text("status") == "True" {
			reason += "; " + c.text("message")
		}
	}
	return &wait.NotYet{Reason: reason}
}

// passIfMissing is for a kind that the cluster does not serve, of which there can be no object.
func passIfMissing(err error) error {
	if wait.Saw(err) == rule.Missing {
		return nil
	}
	return err
}

// checkGone passes once nothing is left of what the read's ID or selector stands for.
func checkGone(ctx context.Context, t option.Target, block bool) error {
	judge := func(left []*unstructured.Unstructured) error {
		for _, obj := range left {
			t.Found(addressOf(obj).ID())
		}
		return isGone(append(left, nil)[0])
	}
	if q, ok := t.Query.(query); ok {
		return passIfMissing(q.observe(ctx, t, block, judge))
	}
	at, err := dialect.ParseObject(t.Type, t.ID)
	if err != nil {
		return err
	}
	return passIfMissing(observe(ctx, t, useOf(t), at, block, func(obj *unstructured.Unstructured) error {
		if obj == nil {
			return at.CheckMiss()
		}
		return judge([]*unstructured.Unstructured{obj})
	}))
}
