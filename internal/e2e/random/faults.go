package random

import (
	"maps"
	"slices"
)

// Fault is a way to get a case wrong.
type Fault string

// One of these in one of our styles fails the test.
const (
	WrongValue   Fault = "an up gives a wrong value"
	PreviewFails Fault = "a preview fails where the up succeeds"
	PreviewLies  Fault = "a value known in a preview differs in the up"
	NotClean     Fault = "a preview after an up has changes or unknowns"
	UpFails      Fault = "an up with no flags fails"
	Broken       Fault = "a snapshot is corrupt, or a run hangs"
	EdgeMissing  Fault = "a read lacks an edge"
	SecretShown  Fault = "a secret is in plain text"
	KeptForeign  Fault = "a Keep gives a value from another life of its upstream"
	KeptOld      Fault = "a Keep gives a value that it has since read anew"
	KeptLost     Fault = "a Keep has lost its value, or takes it for void for no reason"
	KeptNoisy    Fault = "a Keep has more than two resources, a needless step, or a read that stops a targeted up"
	Worse        Fault = "a command fails where it succeeds with stock getters and DependsOn"
)

// These are faults too, but the engine's doing or the price of a choice of ours. Each has a ceiling.
const (
	Refused Fault = "an up is refused because an upstream is excluded, or a read that is left out uses or is used by a target"
	// The engine refuses these by the edges and the deferrals, which a stock getter may lack.
	Unclaimed  Fault = "an up is refused because --target leaves out a removed resource that depends on a target"
	Unplanned  Fault = "a saved plan is refused because a deferral made the preview skip a callback"
	Untargeted Fault = "a targeted preview is refused because a deferral made it skip a callback"
	Dragged    Fault = "a targeted preview is refused because --target-dependents reaches a user of a read that the up leaves out"
	// The SDK adds the members of a component in the background, so a dependsOn that it expands may or may not cover the newest.
	Flickers Fault = "a preview after an up drops a twin, because of the SDK's race over the members of a component"
	// A Keep is a component. TestTheEnginePanicsIfARefreshMeetsAComponentsAlias is the control.
	EnginePanics Fault = "the engine panics because refresh --run-program meets the alias of a Keep"
	// A control run shows these to happen with stock getters and DependsOn too.
	EngineBreaks  Fault = "a snapshot is corrupt, with stock getters and DependsOn too"
	PreviewIsOwn  Fault = "a preview with a flag fails, with stock getters and DependsOn too"
	EngineRefuses Fault = "a command with a flag fails, with stock getters and DependsOn too"
	// Uncompared has no control: it is of a stock style, the control had failed at an earlier step, or the flags mean something else to that.
	Uncompared Fault = "a command with a flag fails, and there is nothing to compare it with"
)

// These are no faults. They have ceilings too, so that none can grow into a hiding place.
const (
	Overstated Fault = "a preview shows a change that the up does not make"
	Held       Fault = "a preview defers a read because an upstream is updated"
	Needless   Fault = "the up gives such a read the value that it had before"
	Provoked   Fault = "an up fails because a write was made to fail"
	Vanished   Fault = "a Keep fails while its object is gone, and it has no value that counts"
)

// Ceilings has the greatest share of programs in one of our styles that may show a finding. Whatever has none may not occur at all.
var Ceilings = map[Fault]float64{
	Refused: 0.004, Unclaimed: 0.006, Unplanned: 0.001, Untargeted: 0.001, Dragged: 0.001, Flickers: 0.001, EnginePanics: 0.005,
	EngineBreaks: 0.015, PreviewIsOwn: 0.002, EngineRefuses: 0.03, Uncompared: 0.002,
	Overstated: 0.02, Held: 0.06, Needless: 0.02, Provoked: 0.06, Vanished: 0.3,
}

// Row is a line of the published table. It counts the programs that show any of its findings, whoever's doing that is.
type Row struct {
	Title    string
	Findings []Fault
}

var faultRows = []Row{
	{"An up gives a wrong value, or a Keep breaks a promise", []Fault{WrongValue, KeptForeign, KeptOld, KeptLost, KeptNoisy}},
	{"A preview shows a value that differs in the up", []Fault{PreviewLies}},
	{"A preview after an up has changes or unknowns", []Fault{NotClean, Flickers}},
	{"A read lacks an edge", []Fault{EdgeMissing}},
	{"A secret is in plain text", []Fault{SecretShown}},
	{"A preview fails where the up succeeds", []Fault{PreviewFails, Untargeted, Dragged, PreviewIsOwn}},
	{"An up with no flags fails", []Fault{UpFails}},
	{"A command with a flag fails", []Fault{Worse, Refused, Unclaimed, Unplanned, EngineRefuses, Uncompared}},
	{"A snapshot is corrupt, a run hangs or the engine panics", []Fault{Broken, EngineBreaks, EnginePanics}},
}

// Table returns the rows, which are the same for every style.
func Table() []Row {
	all := Row{Title: "Any of those"}
	for _, row := range faultRows {
		all.Findings = append(all.Findings, row.Findings...)
	}
	return slices.Concat(faultRows, []Row{all, {"A preview shows a change that the up does not make", []Fault{Overstated}}})
}

// Findings has the first evidence of each fault.
type Findings map[Fault]string

// Wrong returns the findings that have no ceiling.
func (f Findings) Wrong() Findings {
	wrong := maps.Clone(f)
	maps.DeleteFunc(wrong, func(fault Fault, _ string) bool { return Ceilings[fault] > 0 })
	return wrong
}
