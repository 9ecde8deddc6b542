package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// Unknown is how the CLI's events show an unknown string.
const Unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

// Result is what one command did.
type Result struct {
	Err  error
	Hung bool
	// Text is what it printed.
	Text   string
	events []apitype.EngineEvent
}

// readEvents stops at the first broken line, which a killed CLI may leave.
func readEvents(path string) []apitype.EngineEvent {
	data, _ := os.ReadFile(path)
	var events []apitype.EngineEvent
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var e apitype.EngineEvent
		if decoder.Decode(&e) != nil {
			return events
		}
		events = append(events, e)
	}
}

// Events returns all that the engine reported.
func (r *Result) Events() []apitype.EngineEvent { return r.events }

// Changes lists the steps that change the cluster, such as "create api", sorted.
func (r *Result) Changes() []string {
	var changes []string
	for _, e := range r.events {
		if e.ResourcePreEvent == nil {
			continue
		}
		m := e.ResourcePreEvent.Metadata
		if slices.Contains([]apitype.OpType{apitype.OpCreate, apitype.OpUpdate, apitype.OpReplace, apitype.OpDelete}, m.Op) &&
			!strings.HasPrefix(m.Type, "pulumi:") {
			changes = append(changes, fmt.Sprintf("%s %s", m.Op, m.URN[strings.LastIndex(m.URN, "::")+2:]))
		}
	}
	slices.Sort(changes)
	return changes
}

// Summary is the count of changes that the CLI prints last, without the unchanged and the read.
func (r *Result) Summary() map[apitype.OpType]int {
	counts := map[apitype.OpType]int{}
	for _, e := range r.events {
		if e.SummaryEvent == nil {
			continue
		}
		for op, n := range e.SummaryEvent.ResourceChanges {
			if op != apitype.OpSame && op != apitype.OpRead && n > 0 {
				counts[op] = n
			}
		}
	}
	return counts
}

// Diff returns the kind of change, such as "add", at each path of a resource.
func (r *Result) Diff(name string) map[string]string {
	diff := map[string]string{}
	for _, e := range r.events {
		if e.ResourcePreEvent != nil && strings.HasSuffix(e.ResourcePreEvent.Metadata.URN, "::"+name) {
			for path, d := range e.ResourcePreEvent.Metadata.DetailedDiff {
				diff[path] = string(d.Kind)
			}
		}
	}
	return diff
}

// Outputs returns the stack's outputs, with secrets masked.
func (r *Result) Outputs() map[string]any {
	var outputs map[string]any
	for _, e := range r.events {
		if o := e.ResOutputsEvent; o != nil && o.Metadata.Type == "pulumi:pulumi:Stack" && o.Metadata.New != nil {
			outputs = o.Metadata.New.Outputs
		}
	}
	return outputs
}
