package absence

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// shapes compiles patterns that must each fit a whole text. Three placeholders stand for parts that must agree with what was asked:
//
//	{name}   the name of what is missing, which must be one that the user gave
//	{kind}   its kind, which may be a place, such as a project, only if such a place was asked for
//	{own}    its kind, with which the name of the function or type must end
//
// A pattern that needs other text in one of those parts has a group of that name.
func shapes(patterns ...string) (all []*regexp.Regexp) {
	placeholders := strings.NewReplacer("{name}", `(?P<name>[^"'()]+)`, "{kind}", `(?P<kind>[\w -]+?)`, "{own}", `(?P<own>[\w ]+?)`)
	for _, pattern := range patterns {
		all = append(all, regexp.MustCompile(`^(?:`+placeholders.Replace(pattern)+`)$`))
	}
	return all
}

// question is what a provider was asked.
type question struct {
	// token is that of the function or the type.
	token string
	// given are the texts of the arguments, or the ID.
	given []string
}

// isAnsweredBy reports whether text is in one of the shapes, and is about the object that was asked for.
func (q question) isAnsweredBy(text string, shapes []*regexp.Regexp) bool {
	// The bridge puts a colon between a diagnostic's summary and its detail, even if that is empty.
	text = strings.TrimSuffix(bridgeFrame.ReplaceAllString(text, ""), ":")
	return slices.ContainsFunc(shapes, func(shape *regexp.Regexp) bool { return q.fits(text, shape) })
}

// places hold objects. If one is missing, the provider is more likely to be looking in the wrong one than the object to be gone.
var places = []string{"account", "domain", "folder", "location", "namespace", "organization", "project", "region", "resourcegroup", "subscription", "tenant", "zone"}

func (q question) fits(text string, shape *regexp.Regexp) bool {
	parts := shape.FindStringSubmatch(text)
	for i, part := range parts {
		switch role := shape.SubexpNames()[i]; {
		case part == "":
		case role == "name" && !q.names(part):
			return false
		case role == "own" && !q.asksFor(part), role == "kind" && slices.Contains(places, noun(part)) && !q.asksFor(part):
			return false
		}
	}
	return parts != nil
}

// names reports whether the user gave name. Either may be a path or an ARN of which the other is a part.
func (q question) names(name string) bool {
	return slices.ContainsFunc(q.given, func(given string) bool {
		given = oneLine(given)
		return hasPart(name, given) || hasPart(given, name)
	})
}

func (q question) asksFor(kind string) bool { return strings.HasSuffix(noun(q.token), noun(kind)) }

// noun makes "Resource Groups" and "resourceGroup" equal.
func noun(kind string) string {
	return strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(kind, " ", "")), "s")
}

// hasPart reports whether part stands in whole with no letter or digit next to it.
func hasPart(whole, part string) bool {
	isWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; part != ""; {
		i := strings.Index(whole[from:], part)
		if i < 0 {
			break
		}
		start := from + i
		if !isWord(utf8.DecodeLastRuneInString(whole[:start])) && !isWord(utf8.DecodeRuneInString(whole[start+len(part):])) {
			return true
		}
		from = start + 1
	}
	return false
}
