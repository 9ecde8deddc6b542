// Package health says what a Kubernetes object's status means: whether the object is ready, whether its
// controller has given up, and whether the status is about the current spec at all.
//
// Every function looks at one object and nothing else. None makes a request or reads a clock.
package health

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// State is how far an object has come.
type State int

// The states. Only an object whose controller has given up is Failed.
const (
	Progressing State = iota
	Healthy
	Failed
)

// Of returns the state of an object, which may be nil, and the reason for it. Where it cannot tell, the state is Progressing.
func Of(obj *unstructured.Unstructured) (State, string) {
	if obj == nil {
		return Progressing, "not found"
	}
	if Fields(obj.Object).Part("metadata")["deletionTimestamp"] != nil {
		return Progressing, "it is being deleted"
	}
	if old := Lag(obj, nil); old != "" {
		return Progressing, "its status is " + old
	}
	if IsBuiltIn(obj) {
		return builtIn(obj)
	}
	return byConvention(obj)
}
