package dialect

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/readafter/readafter/internal/rule"
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

// A provider's error is only text, so these go by its words. The first that matches decides.
var (
	// lasting is a denial, or the lack of something that any request needs. Some of these say "not found", but not of the object.
	lasting = anyOf(
		`unauthori[sz]ed|not authori[sz]ed|authori[sz]ation ?(failed|error)|forbidden|(access|permission)[ _]?denied|(status|code|http|error)\D{0,12}40[13]\b`,
		`(un|not |to )authenticate|authentication (fail|error|required)|AuthFailure|invalid_grant|oauth2:|impersonate:`,
		`ExpiredToken|InvalidClientTokenId|(fetch|refresh|acquire|obtain|get) (\w+ ){0,3}token\b|\bSSO (session|token|login)`,
		`(default|valid|any|no|find|load|refresh|retrieve|get|getting|cached|obtain) (\w+ )?credentials?\b|credentials? (endpoint|provider|source|file)`,
		`IMDS|metadata (server|service)|169\.254\.|shared config profile|x509|tls:|no such (host|file)`,
		`configur(e|ing) (the )?provider|executable (file )?(\S+ )?not found|resource plugin|Plugin did not respond`,
		`(invoke|function|resource type|provider) ('\S+' |"\S+" )?not found|unrecognized (data function|resource type)`,
		// This is the engine's own call to a provider that has died.
		`while dialing:? dial (tcp 127\.0\.0\.1|unix)`,
	)
	// noCredentials is lasting too, unless the object has that name.
	noCredentials = anyOf(`credentials? (\w+ )?not found`)
	passing       = anyOf(
		`(status|code|http|error)\D{0,12}(408|429|50[0234])\b|too many requests|throttl(ed|ing)(exception|:)|rate exceeded|RequestLimitExceeded`,
		`internal (server )?error|bad gateway|service unavailable|gateway time-?out|request time-?out|(currently|temporarily) unable`,
		`an error on the server|unable to return a response in the time|code = (Unavailable|DeadlineExceeded|ResourceExhausted)`,
		`request send failed|connection reset|broken pipe|i/o timeout|(: |unexpected )EOF\b|(Get|Post|Put|Head) "https?://`,
	)
	miss = anyOf(
		`not ?found|(does not|doesn't|do not) ?exist|NonExistent|no (matching|results?|rows)\b|empty result|\b404\b`,
		`(could not|couldn't|cannot|can't|unable to|failed to) find|\b(returned|found|matched) (0|zero|no)\b`,
		`\bno\b[^\n:]* (found|matched|exists?)\b|no such [a-z]+|NoSuch[A-Z]`,
	)
	// invoked is the engine's own frame, which has the name of the function.
	invoked = regexp.MustCompile(`invocation of \S+ returned`)
	// refusedImport is what an importer says of an ID that only a read with state can use.
	refusedImport = anyOf(`(unexpected|invalid|wrong|incorrect) (\w+ )?format|import ID|(doesn't|does not) support import|import not implemented`)
)

// SortError says what the error of a lookup or of an existence check means: rule.Missing, rule.Unsure
// for a fault that may pass, and rule.Unseen for any other. words are those that the user gave, which do
// not count where the message quotes them: an object may be called "404" or "forbidden".
func SortError(message string, words []string) rule.Sighting {
	message = invoked.ReplaceAllString(message, "")
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return word == "" || !utf8.ValidString(word) || !strings.Contains(message, word)
	})
	for _, word := range words {
		message = withoutQuotation(message, word)
	}
	// A plain word that is left may be the provider's own, as "no" is in "no matching VPC". So a phrase counts unless it is all the user's.
	says := func(phrases *regexp.Regexp) bool {
		return slices.ContainsFunc(phrases.FindAllString(message, -1), func(phrase string) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, phrase) })
		})
	}
	isNamedSo := slices.ContainsFunc(words, func(word string) bool { return noCredentials.MatchString(word + " not found") })
	switch {
	case lasting.MatchString(message), noCredentials.MatchString(message) && !isNamedSo:
	case says(passing):
		return rule.Unsure
	case says(miss):
		return rule.Missing
	}
	return rule.Unseen
}

var plainWords = regexp.MustCompile(`^[a-zA-Z0-9 ]*$`)

// withoutQuotation blanks word where it is surely the user's: anywhere if it looks like a name, and else only where it is set off.
func withoutQuotation(message, word string) string {
	before, after := `(^|\W)`, `($|\W)`
	if plainWords.MatchString(word) {
		before, after = `(["'\x60(\[/=]|\w:|named )`, `($|["'\x60)\]/,.:]| (?:not|does|is|was|in)\b)`
	}
	return regexp.MustCompile(before+regexp.QuoteMeta(word)+after).ReplaceAllString(message, "${1}_${2}")
}
