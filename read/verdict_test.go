package read

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/internal/upstream"
)

func behind(states ...upstream.State) []upstream.Upstream {
	var all []upstream.Upstream
	for i, state := range states {
		all = append(all, upstream.Upstream{URN: resource.NewURN("dev", "app", "", "k8s:v1:Service", fmt.Sprint("api", i)), State: state})
	}
	return all
}

// table is the behaviour table. An up sees no upstream that is still changing, so those rows have facts of their own.
var table = []struct {
	situation   string
	facts       facts
	preview, up action
}{
	{"ID secret", facts{idSecret: true, unknown: "its ID", upstreams: behind(upstream.Absent)}, doFail, doFail},
	{"ID nil or empty", facts{idEmpty: true, onlyOnUp: true, waits: true}, doFail, doFail},
	{"upstream failed or uncreated", facts{upstreams: behind(upstream.Settled, upstream.Absent), waits: true, looks: true}, doDefer, doFail},
	{"ID unknown", facts{unknown: "its ID"}, doDefer, doFail},
	{"provider unknown", facts{unknown: "the configuration of its provider"}, doDefer, doFail},
	{"OnlyOnUp", facts{onlyOnUp: true}, doDefer, doRead},
	{"upstream created or replaced", facts{upstreams: behind(upstream.Pending), object: ready}, doDefer, doRead},
	{"upstream deferred", facts{upstreams: behind(upstream.Deferred)}, doDefer, doRead},
	{"upstream updated", facts{upstreams: behind(upstream.Updated)}, doDefer, doRead},
	{"many upstreams", facts{upstreams: behind(upstream.Pending, upstream.Updated, upstream.Pending, upstream.Deferred)}, doDefer, doRead},
	{"settled", facts{upstreams: behind(upstream.Settled)}, doRead, doRead},
	{"not looked at yet", facts{looks: true, waits: true}, doLook, doLook},
	{"ready", facts{looks: true, waits: true, object: ready}, doRead, doRead},
	{"missing, with Wait", facts{waits: true, object: missing, reason: "not found"}, doDefer, doWait},
	{"not ready, with Wait", facts{waits: true, object: unready, reason: "Ready=False"}, doDefer, doWait},
	{"missing, with Find and Wait", facts{find: true, waits: true, object: missing, reason: "not found"}, doDefer, doWait},
	{"missing", facts{object: missing, reason: "not found"}, doFail, doFail},
	{"missing, with Find", facts{find: true, object: missing}, doSkip, doSkip},
}

func TestBehaviourTable(t *testing.T) {
	var reasons strings.Builder
	for _, row := range table {
		up := decide(row.facts)
		row.facts.preview = true
		preview := decide(row.facts)
		assert.Equal(t, []action{row.preview, row.up}, []action{preview.action, up.action}, row.situation)
		if preview.reason != "" {
			fmt.Fprintf(&reasons, "# %s, in a preview\n%s\n\n", row.situation, preview.reason)
		}
		if up.reason != "" && up.reason != preview.reason {
			fmt.Fprintf(&reasons, "# %s, in an up\n%s\n\n", row.situation, up.reason)
		}
	}
	golden.Message(t, "verdicts", reasons.String())
}

// To defer in an up would corrupt state, and so would an edge to what does not exist.
func TestNoFactsDeferAnUpOrWaitInAPreview(t *testing.T) {
	for bits := range 1 << 8 {
		bit := func(n int) bool { return bits>>n&1 == 1 }
		for state := range upstream.Absent + 1 {
			for object := range missing + 1 {
				f := facts{
					preview: bit(0), idSecret: bit(1), idEmpty: bit(2), onlyOnUp: bit(3), waits: bit(4), find: bit(5), looks: bit(6),
					upstreams: behind(state), object: object,
				}
				if bit(7) {
					f.unknown = "its ID"
				}
				got := decide(f).action
				assert.NotEqual(t, map[bool]action{false: doDefer, true: doWait}[f.preview], got, "%+v", f)
				if f.idSecret || !f.preview && state == upstream.Absent {
					assert.Equal(t, doFail, got, "%+v", f)
				}
			}
		}
	}
}
