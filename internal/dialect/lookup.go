package dialect

import (
	"regexp"
	"strings"

	"github.com/readafter/readafter/internal/rule"
)

// Providers have no common error for a lookup that matched nothing, so these go by its words.
var (
	miss = regexp.MustCompile(`(?i)not ?found|(does not|doesn't|do not) exist|no (matching|results?|rows)\b|` +
		`(could not|couldn't|cannot|can't|unable to|failed to) find|empty result|\b404\b|\b(returned|found|matched) (0|zero|no)\b|` +
		`\bno\b[^\n:]* (found|matched|exists?)\b|no such [a-z]+|NoSuch[A-Z]`)
	// notMiss is what must be there for any lookup to work. Its absence is no news of the object.
	notMiss = regexp.MustCompile(`(?i)(default|valid|any|no|find|load|refresh|retrieve|get|getting|cached|obtain) (\w+ )?credentials?\b|` +
		`credentials? (\w+ )?(not found|endpoint|provider|source|file)|` +
		`IMDS|metadata (server|service)|169\.254\.|oauth2|access token|(fetch|refresh|acquire|obtain) (\w+ )?token|SSO|` +
		`authenticat|unauthori[sz]ed|forbidden|access ?denied|permission denied|` +
		`no such (host|file)|executable (file )?(\S+ )?not found|resource plugin|shared config profile|` +
		`(invoke|function) ('\S+' |"\S+" )?not found|unrecognized data function`)
	invoked = regexp.MustCompile(`invocation of \S+ returned`)
)

// SortLookupError returns rule.Unready if a lookup's error says that it matched nothing,
// rule.Unsure if it tells of a fault that may pass, and else rule.Unseen.
// The arguments are left out of the judgement: an object may be called "404" or "credentials".
func SortLookupError(message string, arguments []string) rule.Sighting {
	message = without(invoked.ReplaceAllString(message, ""), arguments)
	switch {
	case notMiss.MatchString(message):
	case mayPass(message):
		return rule.Unsure
	case miss.MatchString(message):
		return rule.Unready
	}
	return rule.Unseen
}

// without blanks the user's words in a provider's message, where they stand alone.
func without(message string, words []string) string {
	for _, word := range words {
		if word = strings.ToValidUTF8(word, ""); word != "" && strings.Contains(message, word) {
			message = regexp.MustCompile(`(^|[^\w])`+regexp.QuoteMeta(word)+`($|[^\w])`).ReplaceAllString(message, "${1}_${2}")
		}
	}
	return message
}
