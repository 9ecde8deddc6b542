package rule

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/golden"
)

func behind(states ...State) []Upstream {
	var all []Upstream
	for i, state := range states {
		u := Upstream{Label: fmt.Sprintf(`"api%d" (k8s:v1:Service)`, i), State: state, IsRead: state == Deferred}
		if state == Updated {
			u.Updates = []Update{{Label: u.Label, Paths: [][]any{{"spec", "type"}}, Fields: []string{"spec.type"}}}
		}
		all = append(all, u)
	}
	return all
}

// table is the behaviour table. An up sees no upstream that is still changing, so those rows have facts of their own.
var table = []struct {
	situation   string
	Facts       Facts
	preview, up Action
}{
	{"ID secret", Facts{IDSecret: true, Unknown: "its ID", Upstreams: behind(Absent)}, Fail, Fail},
	{"ID nil or empty", Facts{IDEmpty: true, OnlyOnUp: true, Waits: true}, Fail, Fail},
	{"upstream failed or uncreated", Facts{Upstreams: behind(Settled, Absent), Waits: true, HasChecks: true}, Defer, Fail},
	{"ID unknown", Facts{Unknown: "its ID"}, Defer, Fail},
	{"provider unknown", Facts{ProviderUnknown: true}, Defer, Fail},
	{"OnlyOnUp", Facts{OnlyOnUp: true}, Defer, Read},
	{"upstream created or replaced", Facts{Upstreams: behind(Pending), Object: Observation{Sighting: Ready}}, Defer, Read},
	{"upstream deferred", Facts{Upstreams: behind(Deferred)}, Defer, Read},
	{"upstream on an unknown provider", Facts{Upstreams: []Upstream{{Label: `"db" (cloud:sql:Database)`, State: Deferred}}}, Defer, Read},
	{"named in the variable, in a targeted run", Facts{Scope: Targeted, LeaveOut: LeftOut, Waits: true, HasChecks: true}, Defer, Omit},
	{"another is named, in a targeted run", Facts{Scope: Targeted, LeaveOut: OthersLeftOut}, Read, Read},
	{"the variable is set in a full up", Facts{LeaveOut: OthersLeftOut}, Read, Fail},
	{"upstream updated", Facts{Upstreams: behind(Updated)}, Defer, Read},
	{"many upstreams", Facts{Upstreams: behind(Pending, Updated, Pending, Deferred)}, Defer, Read},
	{"settled", Facts{Upstreams: behind(Settled)}, Read, Read},
	{"not looked at yet", Facts{HasChecks: true, Waits: true}, Check, Check},
	{"ready", Facts{HasChecks: true, Waits: true, Object: Observation{Sighting: Ready}}, Read, Read},
	{"missing, with Wait", Facts{Waits: true, Object: Observation{Missing, "not found"}}, Defer, Wait},
	{"not ready, with Wait", Facts{Waits: true, Object: Observation{Unready, "Ready=False"}}, Defer, Wait},
	{"missing, with Find and Wait", Facts{Waits: true, Object: Observation{Missing, "not found"}}, Defer, Wait},
	{"missing", Facts{Object: Observation{Missing, "not found"}}, Fail, Fail},
	{"missing, with Find", Facts{OnMiss: MissIsNil, Object: Observation{Sighting: Missing}}, UseFallback, UseFallback},
	{"left out of a narrowed run", Facts{Scope: Targeted, Unknown: "its ID", Upstreams: behind(Absent)}, Defer, Omit},
	{"failed in a narrowed run", Facts{Scope: Targeted, Upstreams: behind(Absent, Failed)}, Defer, Fail},
	{"component incomplete", Facts{Upstreams: behind(Incomplete, Changed)}, Defer, Read},
	{"a fault, with Find", Facts{OnMiss: MissIsNil, Object: Observation{Unsure, "503"}}, Fail, Fail},
	{"a fault, with Wait", Facts{Waits: true, Object: Observation{Unsure, "503"}}, Fail, Wait},
	{"only the read can tell", Facts{OnMiss: MissIsNil, Object: Observation{Sighting: Inconclusive}}, Read, Read},
	{"offline", Facts{Offline: true, HasChecks: true, OnMiss: MissIsNil}, Defer, Check},
	{"its controller has given up", Facts{Waits: true, Object: Observation{GivenUp, "it has failed"}}, Defer, Fail},
	{"gone, and kept", Facts{OnMiss: MissIsStored, Waits: true, Object: Observation{Sighting: Missing}}, UseFallback, UseFallback},
	{"not ready, and kept", Facts{OnMiss: MissIsStored, Waits: true, Object: Observation{Unready, "Ready=False"}}, Defer, Wait},
	{"missing, under what follows a creation", Facts{PendingAncestorDeps: behind(Pending), OnMiss: MissIsNil, Object: Observation{Sighting: Missing}}, Defer, UseFallback},
	{"present, under what follows a creation", Facts{PendingAncestorDeps: behind(Pending), Object: Observation{Sighting: Ready}}, Read, Read},
	{"gone, by a check that saw it before", Facts{OnMiss: MissIsStored, CheckSawObjectBefore: true, Object: Observation{Sighting: Inconclusive}}, UseFallback, UseFallback},
	{"a fault, and kept", Facts{OnMiss: MissIsStored, Object: Observation{Unsure, "503"}}, Fail, Fail},
}

func TestBehaviourTable(t *testing.T) {
	var reasons strings.Builder
	for _, row := range table {
		row.Facts.Scope = cmp.Or(row.Facts.Scope, NotTargeted)
		up := Decide(row.Facts)
		row.Facts.Preview = true
		preview := Decide(row.Facts)
		assert.Equal(t, []Action{row.preview, row.up}, []Action{preview.Action, up.Action}, row.situation)
		if preview.Reason != "" {
			fmt.Fprintf(&reasons, "# %s, in a preview\n%s\n\n", row.situation, preview.Reason)
		}
		if up.Reason != "" && up.Reason != preview.Reason {
			fmt.Fprintf(&reasons, "# %s, in an up\n%s\n\n", row.situation, up.Reason)
		}
	}
	golden.Message(t, "verdicts", reasons.String())
}

func TestTheVariableNamesWholeNames(t *testing.T) {
	for variable, want := range map[string]LeaveOut{
		"": NoneLeftOut, " ": NoneLeftOut, "lb": LeftOut, " db , lb ": LeftOut, "lb,": LeftOut, "lb2,elb": OthersLeftOut, "LB": OthersLeftOut,
	} {
		assert.Equal(t, want, LeaveOutOf(variable, "lb"), "%q", variable)
	}
	assert.Equal(t, LeftOut, LeaveOutOf("db,eu, us", "eu, us"))
}
