// Package absence says what the text of a provider's error means. It is pure, and package rule decides what follows.
//
// Providers have no common error for a miss, and many faults sound like one: "no token found", "No registered resource
// provider found". So an error is a miss only if the whole of it is in a shape that was collected from the source of that
// family of providers. An error in no such shape goes by its words, which can make a read try again but never conclude.
package absence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/readafter/readafter/internal/rule"
)

// Error is an error that a provider gave as text, with what that text says.
type Error struct {
	Err     error
	Wording rule.Wording
	// LacksState is true of an existence check that went without the state which the read will send.
	LacksState bool
}

func (e Error) Error() string { return e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

var (
	// engineFrame is what the engine puts before the error of a lookup. It has the function's token.
	engineFrame = regexp.MustCompile(`^.*?invocation of (\S+) returned an error: `)
	// bridgeFrame is what gRPC and the Terraform bridge put before a provider's text. It leaves "2 errors occurred" in place, which then fits no shape.
	bridgeFrame = regexp.MustCompile(`^(rpc error: code = Unknown desc = )?(invoking \S+: )?(1 error occurred: \* )?(Error: )?`)
)

// OfLookup says what the error of a lookup means. arguments are the texts that the user gave it.
func OfLookup(message string, arguments []string) rule.Wording {
	text, token := oneLine(message), ""
	if frame := engineFrame.FindStringSubmatch(text); frame != nil {
		text, token = text[len(frame[0]):], frame[1]
	}
	asked := question{token, arguments}
	if asked.isAnsweredBy(text, familyOf(token).lookups) {
		return rule.KnownMiss
	}
	return byWords(text, arguments)
}

// OfCheck says what the error of an existence check means. The check asked for the object of the type token that has the ID.
//
// A provider reports a miss of a resource by an answer, and not by an error. The exception is the Terraform bridge. It
// runs the resource's importer first, and some importers look for the object and fail if they do not find it.
func OfCheck(message, token, id string) rule.Wording {
	family, asked := familyOf(token), question{token, []string{id}}
	text := strings.TrimPrefix(oneLine(message), "reading resource '"+oneLine(id)+"': ") // This is the engine's.
	text = bridgeFrame.ReplaceAllString(text, "")
	shapes := family.importers

	// Only the static bridge says that it was the importer which failed. Without that, a text in a lookup's
	// shape may come from the read that follows, and be about a part of an object that exists.
	text, isImporters := strings.CutPrefix(text, "importing "+oneLine(id)+": ")
	if isImporters {
		shapes = slices.Concat(shapes, family.lookups)
	}
	if asked.isAnsweredBy(text, shapes) {
		return rule.KnownMiss
	}
	return byWords(text, asked.given)
}

// oneLine has one space for each run of white space, so that no shape depends on how a text was wrapped.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
