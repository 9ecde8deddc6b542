package rule

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Place is the account, region or cluster that a provider leads to. In a record, each map has digests, by a name for messages.
type Place struct {
	// Identity is what the place itself has said, such as an account's number. It says more than all the rest.
	Identity map[string]string `json:"identity,omitempty"`
	// Settings are those of the provider that may choose the place.
	Settings map[string]string `json:"settings"`
	// Variables are those of the environment that may. It is nil in a record of format 2, which did not look at them.
	Variables map[string]string `json:"variables"`
}

// These match the end of a name from which the underscores are gone. A name that fits neither counts in every case.
var (
	credential = regexp.MustCompile(`(?i)(token|secret|password|passphrase|credentials?|(api|access|secret|private|client)key(id)?)$`)
	// placeName has no "url" or "endpoint": all the customers of a service may share one, and then the credential chooses the account.
	placeName = regexp.MustCompile(`(?i)(project|account|subscription|tenant|organization|owner|domain|host|addr|address)(ids?|name)?$`)
	// notAPlace is what sounds like a place, and is who logs in, or how.
	notAPlace = regexp.MustCompile(`(?i)serviceaccount|forbidden|proxy|billing|quota|(api|auth|authority|metadata|agent)_?(host|addr)`)
)

func isCredential(name string) bool { return credential.MatchString(strings.ReplaceAll(name, "_", "")) }

func namesPlace(name string) bool {
	name = strings.ReplaceAll(name, "_", "")
	return placeName.MatchString(name) && !notAPlace.MatchString(name)
}

func hasName(texts map[string]string, fits func(string) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(texts)), fits)
}

// ShowsAccount reports whether a setting or a variable names the account, or is a credential for it.
func (p Place) ShowsAccount() bool {
	return hasName(merged(p.Settings, p.Variables), func(name string) bool { return namesPlace(name) || isCredential(name) })
}

// continues reports whether p, the present place, is the stored place old.
func (p Place) continues(old Place) bool { return old.changesTo(p) == nil }

// changesTo says how the present place differs from the stored place p.
func (p Place) changesTo(now Place) (changes []Change) {
	if len(p.Identity) > 0 && len(now.Identity) == 0 {
		return []Change{{"the provider no longer says where it leads", []string{"no identity"}}}
	}
	compared := false
	for _, name := range slices.Sorted(maps.Keys(p.Identity)) {
		is, known := now.Identity[name]
		compared = compared || known
		if was := p.Identity[name]; known && is != was {
			changes = append(changes, Change{"the provider now leads to another " + name, []string{name, was, is}})
		}
	}
	if compared {
		return changes
	}

	if p.Variables == nil {
		now.Variables = nil
	}
	isNamed := hasName(now.Settings, namesPlace) || hasName(now.Variables, namesPlace)
	return slices.Concat(
		changedTexts("the provider's setting", p.Settings, now.Settings, isNamed),
		changedTexts("the environment variable", p.Variables, now.Variables, isNamed))
}

// changedTexts compares settings or variables. isNamed is true if one of those names the place, so that no credential counts.
func changedTexts(what string, then, now map[string]string, isNamed bool) (changes []Change) {
	for _, name := range slices.Sorted(maps.Keys(merged(then, now))) {
		reason := fmt.Sprintf("%s %q has changed", what, name)
		switch was, is := then[name], now[name]; {
		case was == is, isCredential(name) && isNamed:
		// A credential may be new in every command, so the key leaves out the present one.
		case isCredential(name):
			changes = append(changes, Change{reason + ", and no other names the account", []string{name, was}})
		default:
			changes = append(changes, Change{reason, []string{name, was, is}})
		}
	}
	return changes
}
