package kept

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
)

// ConfirmVariable is the environment variable by which a user says that a void value still counts. It has a list of codes.
const ConfirmVariable = "READAFTER_STILL_COUNTS"

// objection is a change that voids a value, and that the user has not confirmed.
type objection struct{ reason, code string }

var codeShape = regexp.MustCompile(`\b[0-9a-f]{12}\b`)

func givenCodes() []string { return codeShape.FindAllString(os.Getenv(ConfirmVariable), -1) }

// weigh returns what stands against a record, and the codes of the changes that the user has confirmed.
//
// A code stands for a change and not for a Keep, so one code serves all the Keeps that the change has voided.
// It serves each of them once, so that a variable that is left set confirms nothing later.
func weigh(r Record, now rule.Provenance, salt string) (objections []objection, confirmed []string) {
	changes := rule.Changes(r.Provenance, now)
	if r.Void != "" {
		changes = append(changes, rule.Change{Reason: r.Void, Key: []string{r.Void}})
	}
	given := givenCodes()
	for _, change := range changes {
		code := digest(append([]string{salt}, change.Key...)...)
		for slices.Contains(r.Spent, code) {
			code = digest(salt, code)
		}
		if slices.Contains(given, code) {
			confirmed = append(confirmed, code)
		} else {
			objections = append(objections, objection{change.Reason, code})
		}
	}
	return objections, confirmed
}

// voidValues are the objections that a run has found so far. The zero value has none, and is safe for concurrent use.
type voidValues struct {
	mu sync.Mutex // owns the rest
	// byCode has each reason under its code, and keeps has the names of the Keeps that it voids.
	byCode map[string]string
	keeps  map[string][]string
}

func (v *voidValues) add(keep string, objections []objection) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byCode == nil {
		v.byCode, v.keeps = map[string]string{}, map[string][]string{}
	}
	for _, o := range objections {
		v.byCode[o.code] = o.reason
		v.keeps[o.code] = append(v.keeps[o.code], keep)
	}
}

// explain returns the lines for a Keep that has failed. Its failure ends the run, so they speak for the other Keeps too. They give
// a reason for every code. The codes that are set already stay in the list, because their Keeps may not have got as far as to use them.
func (v *voidValues) explain(own []objection) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	var reasons []string
	for _, o := range own {
		reasons = append(reasons, redact.Line(o.reason))
	}
	lines := []string{"the value that read.Keep has stored does not count, because " + strings.Join(reasons, "; ")}

	found := slices.Sorted(maps.Keys(v.byCode))
	for _, code := range found {
		if !slices.ContainsFunc(own, func(o objection) bool { return o.code == code }) {
			lines = append(lines, fmt.Sprintf("nor does that of %s, because %s", redact.List(v.keeps[code]), redact.Line(v.byCode[code])))
		}
	}
	codes := slices.Concat(found, givenCodes())
	slices.Sort(codes)
	lines = append(lines, fmt.Sprintf("it is still kept; if the change was harmless, confirm that for every Keep: run one up with %s=%s",
		ConfirmVariable, strings.Join(slices.Compact(codes), ",")))
	return "  " + strings.Join(lines, "\n  ")
}
