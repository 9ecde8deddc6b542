package cluster

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func endpointOf(r pulumi.Resource) output.Output[string] {
	return output.Field[string](r, "status.endpoint")
}

// widget is a program that exports the endpoint of a Widget that it declares.
func widget(size string, opts ...pulumi.ResourceOption) cli.Program {
	return inline(func(ctx *pulumi.Context) {
		ctx.Export("endpoint", endpointOf(getCustom(ctx, widgets, "live", kube.ID(newCustom(ctx, widgets, "db", object{"size": size})), opts...)))
	})
}

func TestReadyOnAnOperatorThatWeHaveNeverSeen(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	up := w.waiting(widget("huge", kube.Ready()))
	w.sees("it has no status yet")
	w.setStatus(widgets, "db", object{"phase": "Failed", "message": "no such size"})
	w.fails(up.Wait(), "it has failed: its phase is Failed: no such size")

	time.Sleep(time.Second) // Dates have whole seconds.
	// The status has no generation, so only its date shows that it is about the old spec.
	up = w.waiting(widget("small", kube.Ready()))
	w.sees("older than the last change to the spec")
	w.setStatus(widgets, "db", object{"phase": "Running", "endpoint": "db:5432"})
	assert.Equal(t, "db:5432", w.ok(up.Wait()).Outputs()["endpoint"])
	w.clean(widget("small", kube.Ready()))
}

func TestUntilAnyAndWhen(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	program := widget("small", kube.UntilAny("condition=Ready", `jsonpath={.status.parts[*]["a.ready"]}=true`),
		kube.When(func(obj *unstructured.Unstructured) error {
			if endpoint, _, _ := unstructured.NestedString(obj.Object, "status", "endpoint"); !strings.Contains(endpoint, ":") {
				return read.NotYet("there is no port")
			}
			return nil
		}))
	up := w.waiting(program)
	parts := []any{object{"a.ready": true}, object{"a.ready": true}}
	w.setStatus(widgets, "db", object{"parts": parts, "endpoint": "db"})
	w.sees("there is no port")
	w.setStatus(widgets, "db", object{"parts": parts, "endpoint": "db:5432"})
	assert.Equal(t, "db:5432", w.ok(up.Wait()).Outputs()["endpoint"])
	w.clean(program)
}

func TestEmptyPlaceholderIsNotAValue(t *testing.T) {
	w := parallel(t)
	w.put("late", "")
	program := w.await(kube.Until("jsonpath={.data.value}"))
	assert.Contains(t, w.preview(program).Text, "{.data.value} is empty")
	up := w.waiting(program)
	w.put("late", "v")
	assert.Equal(t, "v", w.ok(up.Wait()).Outputs()["value"])
}

func TestPathThatHoldsOnAnOldStatus(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	healthy := kube.Until("jsonpath={.status.phase}=Healthy")
	for generation, size := range []string{"small", "large"} {
		up := w.waiting(widget(size, healthy))
		w.setStatus(widgets, "db", object{"phase": "Healthy", "observedGeneration": fmt.Sprint(generation + 1), "endpoint": size})
		assert.Equal(t, size, w.ok(up.Wait()).Outputs()["endpoint"])
	}
	// This controller does not catch up, and then it leaves the number behind.
	w.fails(w.tryUp(widget("huge", healthy, read.Wait(2*time.Second))), "timed out", "its controller has not looked")
	assert.Contains(t, w.preview(widget("huge", healthy)).Text, "is deferred")
	w.setStatus(widgets, "db", object{"phase": "Healthy", "observedGeneration": "2", "endpoint": "huge"})
	assert.Equal(t, "huge", w.up(widget("huge", healthy)).Outputs()["endpoint"])
	w.clean(widget("huge", healthy))
}

// Assumption: managedFields dates a status.
func TestFailureWithNoGenerationDoesNotFailTheUpThatMendsIt(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	program := func(size string, timeout time.Duration) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			failed := kube.FailIf(newCustom(ctx, widgets, "db", object{"size": size}), "jsonpath={.status.phase}=Failed")
			getConfigMap(ctx, "late", w.id("late"), failed, read.Wait(timeout))
		})
	}
	up := w.waiting(program("huge", time.Hour))
	w.setStatus(widgets, "db", object{"phase": "Failed"})
	w.fails(up.Wait(), "has failed")
	time.Sleep(time.Second) // Dates have whole seconds.
	w.fails(w.tryUp(program("small", 3*time.Second)), "timed out", "reports a failure that is older than the last change to the spec")
	up = w.waiting(program("small", time.Hour))
	w.put("late", "v")
	w.setStatus(widgets, "db", object{"phase": "Running"})
	w.ok(up.Wait())
}

func TestWhenIsAskedAgainBesideReady(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	up := w.waiting(widget("small", kube.When(func(obj *unstructured.Unstructured) error {
		if problem, _, _ := unstructured.NestedString(obj.Object, "status", "problem"); problem != "" {
			return errors.New(problem)
		}
		return nil
	}), kube.Ready()))
	w.setStatus(widgets, "db", object{"problem": "out of disks"})
	w.fails(up.Wait(), "out of disks")
}
