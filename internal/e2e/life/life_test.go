package life

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEverySetupHasItsOwnName(t *testing.T) {
	all := Setups(Providers...)
	assert.Len(t, all, 64)
	for _, s := range all {
		parsed, err := ParseSetup(s.String())
		require.NoError(t, err)
		assert.Equal(t, s, parsed)
	}
	_, err := ParseSetup("ambient,traced")
	assert.ErrorContains(t, err, `"traced" is no choice`)
}

func TestUncovered(t *testing.T) {
	rows := []Setup{{Provider: Default, Tracked: true}, {Provider: Path, Tracked: true, Automation: true, Inside: true}}
	assert.Equal(t, []string{"ambient", "not tracked", "two"}, Uncovered(rows, Default, Path, Ambient))
}

func TestChosenEventsBringWhatTheyNeed(t *testing.T) {
	chosen, err := choose([]string{"target-upstream", "repair"})
	require.NoError(t, err)
	var names []string
	for _, e := range chosen {
		names = append(names, e.name)
	}
	assert.Equal(t, []string{"first", "failure", "repair", "target-upstream", "untargeted"}, names)
	_, err = choose([]string{"lable"})
	assert.ErrorContains(t, err, `"lable" is no event`)
}

// recorder takes the errors of a test.
type recorder struct {
	testing.TB
	errors []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestOnlyAListedCellMayFailAndItMust(t *testing.T) {
	r := &recorder{TB: t}
	l := &life{t: r, event: event{name: "label"}}
	l.Faults = []Fault{{Mender: "Exact previews", Recipes: []string{"helm"}, Events: []string{"label"}, Check: Foreseen}}
	helm := &subject{Subject: Subject{Use: Use{Recipe: "helm", Copy: 1}}}
	l.judge(helm, Foreseen, "replace user")
	l.judge(helm, Current, "")
	assert.Empty(t, r.errors)

	l.judge(helm, Foreseen, "")
	l.judge(helm, Current, "it is old")
	assert.Equal(t, []string{
		`helm1/label passes, but the known faults say that the preview was not the up: remove that cell from "Exact previews"`,
		"helm1/label: the value is not current: it is old",
	}, r.errors)
}
