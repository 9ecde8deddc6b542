package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/redact"
)

// mostComplaints is how many lines Complaints gives.
const mostComplaints = 3

// Complaints returns what the status of obj says is wrong. Each line names the object.
func Complaints(obj *unstructured.Unstructured) (lines []string) {
	status := StatusOf(obj)
	for _, container := range slices.Concat(status.List("initContainerStatuses"), status.List("containerStatuses")) {
		if text := containerTrouble(container); text != "" {
			lines = append(lines, fmt.Sprintf("container %s: %s", redact.Quote(container.Text("name")), text))
		}
	}
	conditions := slices.DeleteFunc(ConditionsOf(status), func(c Fields) bool {
		kind, isTrue := c.Text("type"), strings.EqualFold(c.Text("status"), "True")
		isBadIfTrue := (troubled.in(kind) || slices.Contains(finalConditions, kind)) != negation.in(kind)
		return isTrue != isBadIfTrue || c.Text("message") == ""
	})
	// A condition that reports trouble says more than one that only sums up.
	slices.SortStableFunc(conditions, func(a, b Fields) int { return cmp.Compare(b.Text("status"), a.Text("status")) })
	for _, c := range conditions {
		lines = append(lines, Describe(c))
	}
	lines = lines[:min(len(lines), mostComplaints)]
	for i, line := range lines {
		lines[i] = Label(obj) + ": " + line
	}
	return lines
}

// Label names an object in a message, by its kind and its name.
func Label(obj *unstructured.Unstructured) string {
	return strings.TrimSpace(obj.GetKind() + " " + redact.Quote(obj.GetName()))
}

// containerTrouble says why a container waits or has ended badly, and how it ended last. It is "" if it is well.
func containerTrouble(container Fields) string {
	say := func(state Fields) string {
		return strings.Trim(state.Text("reason")+": "+strings.TrimSpace(state.Text("message")), ": ")
	}
	ending := func(terminated Fields) string {
		if code, _ := terminated.Number("exitCode"); code != 0 {
			return strings.TrimSuffix(fmt.Sprintf("it exited with code %d: %s", code, say(terminated)), ": ")
		}
		return ""
	}
	now := cmp.Or(say(container.Part("state").Part("waiting")), ending(container.Part("state").Part("terminated")))
	if before := ending(container.Part("lastState").Part("terminated")); before != "" && container["ready"] != true {
		return strings.TrimPrefix(now+"; last time "+before, "; ")
	}
	return now
}
