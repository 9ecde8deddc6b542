package helm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/value"
)

// This file finds the templates whose output depends on more than the chart and its values. Two renderings of such a
// template may agree, and the upgrade still give something else. We call them impure. The search goes by their words.

var (
	comment = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}`)
	action  = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	define  = regexp.MustCompile(`\{\{-?\s*define\s+"([^"]+)"`)
	quoted  = regexp.MustCompile(`"([^"]*)"`)
	// impureWord matches what asks for the cluster, the time, or the history of the release.
	impureWord = regexp.MustCompile(`(^|[\s({|])(lookup|now|ago|getHostByName)\b|\.(Revision|IsUpgrade|IsInstall)\b`)
	// metadataBlock matches an object's metadata, up to its next field. variable matches the use of one.
	metadataBlock = regexp.MustCompile(`(?m)^metadata:.*(\n([\s{#].*)?)*`)
	variable      = regexp.MustCompile(`\$\w`)
)

// templates are those of the installed chart.
type templates struct {
	// texts has each file by its path, and each named template by its name.
	texts map[string]string
	// impure has the keys of the impure ones.
	impure map[string]bool
	// hasImpureValue is true if a value is itself an impure template. Any file may run that through tpl.
	hasImpureValue bool
}

func newTemplates(files map[string]string, values ...map[string]any) templates {
	t := templates{texts: map[string]string{}, impure: map[string]bool{}}
	for name, text := range files {
		text = comment.ReplaceAllString(text, "")
		t.texts[name] = text
		// A named template is taken to reach up to the next one.
		names := define.FindAllStringSubmatch(text, -1)
		for i, body := range define.Split(text, -1)[1:] {
			t.texts[names[i][1]] += "{{" + body
		}
	}
	for _, given := range values {
		t.hasImpureValue = t.hasImpureValue || slices.ContainsFunc(value.Texts(resource.NewPropertyValue(given)), t.isImpure)
	}
	for grew := true; grew; {
		grew = false
		for name, text := range t.texts {
			if !t.impure[name] && t.isImpure(text) {
				t.impure[name], grew = true, true
			}
		}
	}
	return t
}

// isImpure reports whether a text has an impure word, or names a template that is known to be impure.
func (t templates) isImpure(text string) bool {
	return slices.ContainsFunc(action.FindAllString(text, -1), func(code string) bool {
		for _, name := range quoted.FindAllStringSubmatch(code, -1) {
			// A file is included as (print $.Template.BasePath "/secret.yaml").
			if t.impure[name[1]] || t.impure["templates"+name[1]] {
				return true
			}
		}
		return impureWord.MatchString(quoted.ReplaceAllString(code, ""))
	})
}

// doubts says which parts of the objects from a file a rendering proves nothing of. Their metadata is
// in doubt only if the lines that make it are impure themselves, or use a variable, which may be.
func (t templates) doubts(file string) (body, metadata bool) {
	if t.hasImpureValue || !t.impure[file] {
		return t.hasImpureValue, t.hasImpureValue
	}
	blocks := metadataBlock.FindAllString(t.texts[file], -1)
	return true, blocks == nil || slices.ContainsFunc(blocks, func(block string) bool { return t.isImpure(block) || variable.MatchString(block) })
}

// arePure reports whether nothing impure has a part in a manifest, or can add an object to it.
func (t templates) arePure(m manifest) bool {
	for _, e := range m.entries {
		if t.impure[e.template] {
			return false
		}
	}
	for name := range t.impure {
		if base := path.Base(name); !strings.HasPrefix(name, "templates/") || base == "NOTES.txt" || strings.HasPrefix(base, "_") {
			continue
		}
		// This file has given no object. That was for its values alone if all that is impure comes after the start of its last one.
		text := t.texts[name]
		if start := strings.LastIndex(text, "\nkind:"); start < 0 || t.isImpure(text[:start]) {
			return false
		}
	}
	return !t.hasImpureValue
}
