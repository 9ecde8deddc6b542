package cluster

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/life"
	"github.com/readafter/readafter/internal/golden"
)

var (
	lifeAll     = flag.Bool("life.all", false, "run the life table on every set-up, with every event")
	lifeSetup   = flag.String("life.setup", "", "run the life table on this set-up alone, such as ambient,automation,tracked,inside,two")
	lifeOnly    = flag.String("life.recipes", "", "run only these recipes of the life table, such as argo,job")
	lifeEvents  = flag.String("life.events", "", "run only the first up and some of these events: "+strings.Join(life.EventNames(), ","))
	lifeVerbose = flag.Bool("life.verbose", false, "log all that the life table's commands print")
)

// lifeFamily is recipes that share a stack.
type lifeFamily struct {
	name    string
	recipes []lifeRecipe
	// providers are those that make a difference to the recipes.
	providers []life.Provider
	// usual are the rows that run without -life.all. Between them they make every choice of a set-up.
	usual []lifeRow
	// onAWS is whether the stack has the AWS provider, which takes seconds to start for each command.
	onAWS bool
}

// lifeRow is a set-up, and the events to run on it. No events mean all.
type lifeRow struct {
	life.Setup
	events []string
}

var lifeFamilies = []lifeFamily{
	{name: "kubernetes", recipes: kubernetesRecipes, providers: life.Providers, usual: []lifeRow{
		{Setup: life.Setup{Provider: life.Default}},
		{life.Setup{Provider: life.Path, Automation: true, Tracked: true, Inside: true}, []string{"label", "move"}},
		{life.Setup{Provider: life.Contents, Tracked: true}, []string{"replace"}},
		{life.Setup{Provider: life.Ambient, Automation: true, Inside: true, Two: true}, []string{"replace"}},
	}},
	// The set-up Path stands for an explicit AWS provider too.
	{name: "aws", recipes: awsRecipes, providers: []life.Provider{life.Default, life.Path}, onAWS: true, usual: []lifeRow{
		{life.Setup{Provider: life.Default}, []string{"label", "spec", "target-other"}},
		{life.Setup{Provider: life.Path, Automation: true, Tracked: true, Inside: true, Two: true}, []string{"replace"}},
	}},
}

// TestLife takes every recipe through a stack's whole life. See package life, and docs/development.md for its flags.
func TestLife(t *testing.T) {
	t.Parallel()
	only := words(*lifeOnly)
	require.Subset(t, slices.Collect(maps.Keys(lifeRecipes())), only, "-life.recipes names a recipe that the table does not have")
	for _, family := range lifeFamilies {
		recipes := slices.DeleteFunc(slices.Clone(family.recipes), func(r lifeRecipe) bool { return only != nil && !slices.Contains(only, r.name) })
		if len(recipes) == 0 {
			continue
		}
		for _, row := range family.rows(t) {
			t.Run(family.name+"/"+row.String(), func(t *testing.T) {
				t.Parallel()
				w := newLifeWorld(t, row.Setup, family.onAWS)
				w.run(inGo(w), recipes, row.events)
			})
		}
	}
}

// rows returns those that the flags ask for.
func (f lifeFamily) rows(t *testing.T) []lifeRow {
	var rows []lifeRow
	switch {
	case *lifeSetup != "":
		setup, err := life.ParseSetup(*lifeSetup)
		require.NoError(t, err)
		rows = []lifeRow{{Setup: setup}}
	case *lifeAll:
		for _, setup := range life.Setups(f.providers...) {
			rows = append(rows, lifeRow{Setup: setup})
		}
	default:
		rows = slices.Clone(f.usual)
	}
	if *lifeEvents != "" {
		for i := range rows {
			rows[i].events = words(*lifeEvents)
		}
	}
	return rows
}

// words splits a flag's value at its commas. It returns nil for an empty one.
func words(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}

// run takes the recipes through the events, as programs in a language.
func (w *lifeWorld) run(language life.Language, recipes []lifeRecipe, events []string) {
	var subjects []life.Subject
	for i, namespace := range w.namespaces {
		for _, r := range recipes {
			use := life.Use{Recipe: r.name, Copy: i + 1, Namespace: namespace}
			subject := r.stage(&lifeStage{w, use})
			subject.Use = use
			subjects = append(subjects, subject)
		}
	}
	w.Patience = 10 * time.Minute
	w.Env = append(w.Env, "READAFTER_MAX_WAIT=3m")
	life.Run(w.t, life.Row{
		Setup: w.setup, Stack: w.Stack, Language: language, Subjects: subjects,
		Faults: lifeFaults, Events: events, Pause: w.pause, Verbose: *lifeVerbose,
	})
}

// inGo runs each script in another process of this test binary, which needs an environment of its own. See runLifeProgram.
func inGo(w *lifeWorld) life.Language {
	path, self := filepath.Join(w.Dir, "script.json"), must(os.Executable())
	w.Env = append(w.Env, lifeScriptVariable+"="+path)
	program := cli.Binary(self)
	if w.setup.Automation {
		resident := &cli.Resident{Path: self}
		w.t.Cleanup(resident.Stop)
		program = resident.Run
	}
	return func(script life.Script) cli.Program {
		writeFile(w.t, path, must(json.Marshal(script)))
		return program
	}
}

// lifeRecipes returns those of all families, by name.
func lifeRecipes() map[string]lifeRecipe {
	all := map[string]lifeRecipe{}
	for _, family := range lifeFamilies {
		for _, r := range family.recipes {
			all[r.name] = r
		}
	}
	return all
}

func TestTheLifeTableHasEveryRecipe(t *testing.T) {
	var headings []string
	for _, r := range lifeRecipes() {
		headings = append(headings, r.heading)
	}
	page := string(must(os.ReadFile(filepath.Join(golden.Root(), "docs", "recipes.md"))))
	for _, section := range regexp.MustCompile(`(?m)^##+ `).Split(page, -1) {
		if heading, text, _ := strings.Cut(section, "\n"); strings.Contains(text, "```go") {
			assert.True(t, slices.Contains(headings, heading), "the life table has no entry for the recipe %q", heading)
		}
	}
}

func TestTheUsualRowsOfTheLifeTableMakeEveryChoice(t *testing.T) {
	for _, family := range lifeFamilies {
		var setups []life.Setup
		for _, row := range family.usual {
			setups = append(setups, row.Setup)
		}
		assert.Empty(t, life.Uncovered(setups, family.providers...), family.name)
	}
}

func TestTheKnownFaultsOfTheLifeTableNameItsCells(t *testing.T) {
	for _, fault := range lifeFaults {
		assert.Subset(t, slices.Collect(maps.Keys(lifeRecipes())), fault.Recipes)
		assert.Subset(t, life.EventNames(), fault.Events)
	}
}
