package run

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestALineGivesUpItsLeastPartsToFit(t *testing.T) {
	const (
		label  = `read "live" (kubernetes:core/v1:Service "ingress/ingress-10e7357d-controller")`
		reason = `it follows "ingress" (kubernetes:helm.sh/v3:Release), which is being updated in values.level`
		brief  = `read "live" is deferred: it follows "ingress", which is being updated in values.level`
	)
	others := func(n int) (names []string) {
		for i := range n {
			names = append(names, fmt.Sprint("other-", i))
		}
		return names
	}
	d := Deferral{Name: "live", Label: label, Reason: reason}
	assert.Equal(t, label+" is deferred: "+reason, d.line(nil))
	assert.Equal(t, `read "live" is deferred: `+reason+`; the same goes for "other-0"`, d.line(others(1)))
	assert.True(t, strings.HasPrefix(d.line(others(7)), brief+`; the same goes for "other-0", `), d.line(others(7)))
	assert.Equal(t, brief+"; the same goes for 40 more", d.line(others(40)))

	d.Reason = strings.Repeat("é", 300)
	line := d.line(others(2))
	assert.Less(t, len(line), 200)
	assert.True(t, utf8.ValidString(line) && strings.HasSuffix(line, "...; the same goes for 2 more"), line)
}
