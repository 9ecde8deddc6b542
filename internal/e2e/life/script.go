package life

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/readafter/readafter/internal/e2e/cli"
)

// Script is what a program must declare in one command. It survives JSON, so the program can be in any language.
type Script struct {
	Setup
	Uses []Use
	// Bystander is the data of a resource named "bystander", which has nothing to do with any recipe.
	Bystander int
	// Broken asks for a resource named "broken", which depends on every upstream and cannot be created.
	Broken bool
	// Moved asks for each recipe's resources to have other URNs, with aliases for the first ones.
	Moved bool
}

// Language returns the program for a script. It returns nil if it has left the program in the stack's folder for a language plugin.
type Language func(Script) cli.Program

// Use is one use of a recipe in a program.
//
// The program names each of its resources and reads Name(something), and the upstream [Use.Upstream]. It exports the recipe's
// value as Name("value"), and gives it to a resource that is replaced whenever the value changes.
type Use struct {
	Recipe string
	// Copy is 1, or 2 for the second use of the recipe.
	Copy      int
	Namespace string
	Revision
	// Given is what [Subject.Prepare] returned for this Spec.
	Given string
}

// Revision counts the changes that events have made to an upstream.
type Revision struct {
	// Label goes into something that leaves the recipe's value alone: a label, a tag, or such a value of a chart.
	Label int
	// Spec goes into the upstream's spec or values.
	Spec int
	// Life counts replacements. The CLI's --replace makes those, but an upstream that is a component must replace one of its members.
	Life int
}

// Name returns a name that belongs to this use.
func (u Use) Name(name string) string { return fmt.Sprintf("%s%d-%s", u.Recipe, u.Copy, name) }

// Upstream is the name of the resource that the events change. If that is a component, its members' names start with it.
func (u Use) Upstream() string { return u.Name("up") }

// Password is a secret of this use and Spec, which must never show in plain text.
func (u Use) Password() string { return fmt.Sprintf("hunter2x%s%dx%dx", u.Recipe, u.Copy, u.Spec) }

// owns reports whether a resource's name belongs to this use.
func (u Use) owns(name string) bool { return strings.HasPrefix(name, u.Name("")) }

// isNamedIn reports whether a message has a name that belongs to this use.
func (u Use) isNamedIn(message string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(u.Name(""))).MatchString(message)
}

// Subject is the test's side of a [Use]. Only Want is required.
type Subject struct {
	Use
	// Steady is whether the value stays when the Spec changes. No preview can know that, and the engine
	// refuses a saved plan whose steps turn out needless. So the plan leaves a steady recipe as it is.
	Steady bool
	// Secret is whether the value must never show in plain text.
	Secret bool
	// Unforeseen starts the names of resources that the engine cannot plan while the recipe's read is deferred, because their
	// provider or their component's inputs are unknown. A preview may then leave out their steps, or show a needless update.
	Unforeseen string

	// Prepare makes what must exist before the program has this Spec, and returns what the program needs to know of it.
	Prepare func(Use) string
	// Want returns the right value, once the upstream is deployed. It must not ask the library.
	Want func(Use) string
	// Got returns what to compare with Want, where that is not the exported value itself.
	Got func(u Use, exported string) string
	// Afterwards does what others do once an up has ended, such as deleting a first password.
	Afterwards func(Use)
}
