package absence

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

// These are for an error that is in no collected shape. None of them can make it a miss.
var (
	// lasting is a denial, or the lack of something that any request needs. Some of these say "not found", but not of the object.
	lasting = anyOf(
		`unauthori[sz]ed|not authori[sz]ed|authori[sz]ation ?(failed|error)|forbidden|(access|permission)[ _]?denied|(status|code|http|error)\D{0,12}40[13]\b`,
		`(un|not |to )authenticate|authentication (fail|error|required)|AuthFailure|invalid_grant|oauth2:|impersonate:`,
		`ExpiredToken|InvalidClientTokenId|(fetch|refresh|acquire|obtain|get) (\w+ ){0,3}token\b|\bSSO (session|token|login)`,
		`(default|valid|any|no|find|load|refresh|retrieve|get|getting|cached|obtain) (\w+ )?credentials?\b|credentials? (endpoint|provider|source|file)`,
		`IMDS|metadata (server|service)|169\.254\.|shared config profile|x509|tls:|no such (host|file)`,
		`configur(e|ing) (the )?provider|executable (file )?(\S+ )?not found|resource plugin|Plugin did not respond`,
		`(invoke|function|(invoke|resource) type|provider) ('\S+' |"\S+" |\S+:\S+ )?not found|unrecognized (data function|resource type)`,
		`\bno (vault )?token\b|NoRegisteredProvider|No registered resource provider|SubscriptionNotFound|subscription '\S+' not found`,
		// This is the engine's own call to a provider that has died.
		`while dialing:? dial (tcp 127\.0\.0\.1|unix)`,
	)
	// noCredentials is lasting too, unless the object has that name.
	noCredentials = anyOf(`credentials? (\w+ )?not found`)
	passing       = anyOf(
		`(status|code|http|error)\D{0,12}(408|429|50[0234])\b|too many requests|throttl(ed|ing)(exception|:)|rate exceeded|RequestLimitExceeded`,
		`internal (server )?error|bad gateway|service unavailable|gateway time-?out|request time-?out|(currently|temporarily) unable`,
		`an error on the server|unable to return a response in the time|code = (Unavailable|DeadlineExceeded|ResourceExhausted)`,
		`request send failed|connection reset|broken pipe|i/o timeout|(: |unexpected )EOF\b`,
		// Go's client words a request so only if it got no answer. In capitals, as Cloudflare has it, a status follows.
		`(?-i:Get|Post|Put|Head) "https?://|(": |\b(GET|POST) \S+: )(408|429|50[0234])\b`,
		// No API reports a miss with a page, so that comes from a proxy.
		`<(!doctype )?html`,
	)
	several = anyOf(
		`\b(multiple|more than one|too many)\b[^.:;]*\b(found|match\w*|results?|returned|listed)\b|\b(found|returned) (multiple|more than one)\b`,
		`exactly one result: [1-9]|\b([2-9]|[1-9]\d+) matching [\w ]+ found|Search returned ([2-9]|[1-9]\d+) results`,
	)
	miss = anyOf(
		`not ?(be )?found|(does not|doesn't|do not) ?exist|NonExistent|no (matching|results?|rows)\b|empty result|\b404\b`,
		`(could not|couldn't|cannot|can't|unable to|failed to) find|\b(returned|found|matched) (0|zero|no)\b`,
		`\bno\b[^\n:]* (found|matched|exists?)\b|no such [a-z]+|NoSuch[A-Z]`,
	)
	// refusedImport is what an importer says of an ID that only a read with state can use.
	refusedImport = anyOf(`(unexpected|invalid|wrong|incorrect) (\w+ )?format|import ID|(doesn't|does not) support import|import not implemented`)
)

// byWords says what an error sounds like. words are those that the user gave, which do not
// count where the message quotes them: an object may be called "404" or "forbidden".
func byWords(message string, words []string) rule.Wording {
	message = bridgeFrame.ReplaceAllString(message, "")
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
		return rule.OtherWords
	case says(passing):
		return rule.PassingFault
	case says(several):
		return rule.Several
	case says(miss):
		return rule.LikeMiss
	case says(refusedImport):
		return rule.RefusedID
	}
	return rule.OtherWords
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
