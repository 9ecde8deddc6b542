package rule

import (
	"regexp"
	"strings"
)

// LeaveOutVariable names the reads that a targeted run is to do without, with commas between them.
const LeaveOutVariable = "READAFTER_LEAVE_OUT"

// LeaveOut is what that variable says of a request.
type LeaveOut int

// The things that it can say.
const (
	NoneLeftOut LeaveOut = iota
	OthersLeftOut
	LeftOut
)

var comma = regexp.MustCompile(`\s*,\s*`)

// LeaveOutOf reads the variable's value for the request with the given name. A name may itself have commas in it.
func LeaveOutOf(variable, name string) LeaveOut {
	list := func(text string) string { return "," + comma.ReplaceAllString(strings.TrimSpace(text), ",") + "," }
	switch {
	case strings.TrimSpace(variable) == "":
		return NoneLeftOut
	case strings.Contains(list(variable), list(name)):
		return LeftOut
	}
	return OthersLeftOut
}

// leftOut is the verdict on a request that the variable names, in a preview or a targeted up.
func leftOut(f Facts) Verdict {
	if f.Preview {
		return Verdict{Defer, LeaveOutVariable + " names it"}
	}
	return Verdict{Omit, LeaveOutVariable + " names it"}
}

// CanBeLeftOut reports whether the variable could get a run past the failure of a request.
func CanBeLeftOut(f Facts) bool { return f.Mode == Engine && !f.Preview && f.Scope != NotTargeted }
