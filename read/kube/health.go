package kube

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s"
	"github.com/readafter/readafter/internal/k8s/health"
)

// State is how far an object has come.
type State int

// The states.
const (
	// Progressing is not ready, and may become so.
	Progressing = State(health.Progressing)
	Healthy     = State(health.Healthy)
	// Failed is one that its controller has given up on.
	Failed = State(health.Failed)
)

func (s State) String() string {
	return map[State]string{Progressing: "Progressing", Healthy: "Healthy", Failed: "Failed"}[s]
}

// Health is the state of an object, and why.
type Health struct {
	State  State
	Reason string
}

// HealthOf judges an object by itself alone: a built-in kind by kstatus, and a custom
// resource by the usual conditions and phases. Where it cannot tell, the state is Progressing.
func HealthOf(obj *unstructured.Unstructured) Health {
	state, reason := health.Of(obj)
	return Health{State(state), reason}
}

// Ready makes a read wait, by watching, until [HealthOf] says Healthy. Failed ends the
// wait with the controller's message. Without read.Wait, the timeout is ten minutes.
func Ready() pulumi.ResourceOption { return k8s.Ready() }
