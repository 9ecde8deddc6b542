package plugin

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// The pipeline words its messages for Go. This file rewords them, so that each names the inputs that the user can type.

// language is the runtime of a project.
type language string

const (
	typeScript language = "nodejs"
	python     language = "python"
	yaml       language = "yaml"
	dotNet     language = "dotnet"
)

// languageOfProject returns "" if the folder is in no project, as when the CLI only wants the schema. Names are then spelt as the schema has them.
func languageOfProject(dir string) language {
	path, err := workspace.DetectProjectPathFrom(dir)
	if err != nil {
		return ""
	}
	project, err := workspace.LoadProject(path)
	if err != nil {
		return ""
	}
	return language(project.Runtime.Name())
}

var (
	innerCapital = regexp.MustCompile(`([a-z])([A-Z])`)
	firstLetter  = regexp.MustCompile(`(^|\.)[a-z]`)
)

// spell returns the name or the path of an input as the language's SDK has it. A key in quotes is the user's own, and stays.
func (l language) spell(name string) string {
	before, key, hasKey := strings.Cut(name, `"`)
	switch l {
	case python:
		before = strings.ToLower(innerCapital.ReplaceAllString(before, "${1}_$2"))
	case dotNet:
		before = firstLetter.ReplaceAllStringFunc(before, strings.ToUpper)
	}
	if hasKey {
		return before + `"` + key
	}
	return before
}

// phrases has what to say in place of each text that speaks of Go. Of two that start at one place, the first counts.
var phrases = [][2]string{
	{"name what does in deps.On, or add read.Tracked, with which a read in a component follows what that depends on", "name what does in `dependsOn`"},
	{"the ID is secret, or is built inside a read.After on a secret,", "`resourceId` or `matching` is secret,"},
	{"the ID is nil or empty", "`resourceId` is empty"},
	{"build it with kube.ID", "correct `resourceId`"},
	{"check the ID; if it appears later", "check the type and what names the object; if it appears later"},
	{"check the ID", "check `resourceId`"},
	{"correct the ID", "correct `resourceId`"},
	{"pass its ID", "use `resourceId`"},
	{"its dependsOn is", "something that it follows is"},
	{"so Find gives nil", "so `found` is false"},
	{"read it with read.Get and kube.Ready, and pass that", "set `ready`"},
	{"pass a Service, an Ingress or a Gateway", "only a Service, an Ingress and a Gateway have one"},
	{"Kubernetes API object: use read.Until", "Kubernetes API object: drop the input, or use `wait`"},
	{"add a dependsOn on what makes it, or read.Until", "add a `dependsOn` on what makes it"},
	{"use kube.When, which takes it as it is", "drop the condition, or change the spec"},
	{"the producer is nil, or is neither", "the producer is neither"},
	{"the owner is nil, or not a Kubernetes API object: pass one, or use kube.Matching or kube.Child", "`ownedBy` is not a Kubernetes API object: pass one, or use `matching`"},
	{"read.Wait and read.Find", "`wait` and Find"},
	{"the result of kube.Reachable", "the `kubeconfig` of a Reachable"},
	{"pass kube.AllNamespaces", `give "*"`},
	{"pulumi.AdditionalSecretOutputs", "`secretOutputs`"},
	{`add read.Keepers(pulumi.String("1")) to`, "add `keepers` to"},
	{"add pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN(", "give it the option `aliases`, with "},
	{")}})", ""},
	{"pulumi.Unsecret", "`unsecret`"},
	{"deps.On", "`dependsOn`"},
	{"read.WithState", "`state`"},
	{"read.AbsentIf", "`absentIf`"},
	{"read.TryLookup", "`optional`"},
	{"read.Wait", "`wait`"},
	{"read.ChangesWith", "`changesWith`"},
	{"read.Keepers", "`keepers`"},
	{"read.Keep", "Keep"},
	{"read.Gone", "Gone"},
	{"kube.List", "List"},
	{"kube.Ready", "`ready`"},
	{"kube.UntilAny", "`untilAny`"},
	{"kube.Until", "`until`"},
	{"kube.ProducedBy", "`producedBy`"},
	{"kube.FailIf", "`failIf`"},
	{"kube.Matching", "`matching`"},
	{"kube.OwnedBy", "`ownedBy`"},
	{"kube.AtLeast", "`atLeast`"},
}

// quoted matches what a message quotes, which is the user's own text.
const quoted = `"(?:[^"\\\n]|\\.)*"`

var (
	phraseOrQuoted = func() *regexp.Regexp {
		all := []string{quoted}
		for _, phrase := range phrases {
			all = append(all, regexp.QuoteMeta(phrase[0]))
		}
		return regexp.MustCompile(strings.Join(all, "|"))
	}()
	inputOrQuoted = regexp.MustCompile(quoted + "|`[a-z][^`\n ]*`")
)

// reword returns a message as the language's users are to read it.
func (l language) reword(message string) string {
	message = phraseOrQuoted.ReplaceAllStringFunc(message, func(found string) string {
		for _, phrase := range phrases {
			if found == phrase[0] {
				return phrase[1]
			}
		}
		return found
	})
	return inputOrQuoted.ReplaceAllStringFunc(message, func(found string) string {
		name := strings.Trim(found, "`")
		if !isInput(name) {
			return found
		}
		return "`" + l.spell(name) + "`"
	})
}

// isInput reports whether a path starts with the name of an input or an option. A controller's message may have backticks too.
func isInput(path string) bool {
	name := path
	if end := strings.IndexFunc(path, func(c rune) bool { return !unicode.IsLetter(c) }); end >= 0 {
		name = path[:end]
	}
	for _, c := range components() {
		for _, f := range c.inputs {
			if f.name == name {
				return true
			}
		}
	}
	return name == "dependsOn" || name == "provider" || name == "aliases" || name == "unsecret" || name == "found"
}
