// Package secrecy has the one rule for which parts of a result are secret because of the read's upstreams.
//
// A provider does not know which of an object's values were Pulumi secrets when they were written. So a part is secret if it holds a
// secret of an upstream, or if the resource that manages the object has a secret at its path.
//
// Most secrets count wherever they appear, even inside a longer text. Two kinds would then make nearly everything secret, and so count
// only in a field of the same name, as its whole value: a short word or number, such as "postgres", and what the upstream also shows in plain.
package secrecy

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/value"
)

// Secret is one secret value of an upstream.
type Secret struct {
	// Upstream names that as messages do.
	Upstream string
	// field is the name under which the upstream has the value. An element of a list has the list's.
	field string
	text  string
	// isCommon is true if the value counts only in a field of the same name, and isShown if that is because the upstream shows it.
	isCommon, isShown bool
	// isFormer is true if the upstream had the secret after the last up. One that it still has is in the set twice.
	isFormer bool
}

// Set is the secrets of a read's upstreams. The zero value has none.
type Set []Secret

const (
	// shortest is the length of the least text that is looked for inside another. To mask "1" everywhere would give it away.
	shortest = 4
	// longWord is the length from which a word or a number is taken to be no common one.
	longWord = 12
)

var wordOrNumber = regexp.MustCompile(`^(\pL+([-_. ]\pL+)*|-?\d+(\.\d+)*)$`)

// Of returns the secrets in the outputs of one upstream. It leaves out what is for the
// provider's own use, which may be secret as a whole and have the resource's name in it.
func Of(upstream string, outputs resource.PropertyMap) (found Set) {
	var plain []string
	for key, output := range outputs {
		if key == "" || resource.IsInternalPropertyKey(key) {
			continue
		}
		// A Kubernetes Secret has its data in base64, and whatever copies that has it decoded.
		isEncoded := key == "data" && outputs["kind"].V == "Secret"
		eachText(string(key), output, false, func(field, text string, isSecret bool) {
			if !isSecret {
				plain = append(plain, text)
				return
			}
			found = append(found, Secret{Upstream: upstream, field: field, text: strings.TrimSpace(text)})
			if !isEncoded {
				return
			}
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				found = append(found, Secret{Upstream: upstream, field: field, text: strings.TrimSpace(string(decoded))})
			}
		})
	}
	found = slices.DeleteFunc(found, func(s Secret) bool { return s.text == "" })
	shown := strings.Join(plain, "\x00")
	for i, s := range found {
		found[i].isShown = strings.Contains(shown, s.text)
		found[i].isCommon = found[i].isShown || len(s.text) < shortest || len(s.text) < longWord && wordOrNumber.MatchString(s.text)
	}
	return slices.Concat(found, found.escaped())
}

// AsFormer returns the secrets as those that their upstream had after the last up.
func (set Set) AsFormer() Set {
	marked := slices.Clone(set)
	for i := range marked {
		marked[i].isFormer = true
	}
	return marked
}

// HasCurrent reports whether any of the secrets is not a former one.
func (set Set) HasCurrent() bool {
	return slices.ContainsFunc(set, func(s Secret) bool { return !s.isFormer })
}

// NotShownIn returns the secrets that some outputs do not have in plain text.
func (set Set) NotShownIn(outputs resource.PropertyMap) Set {
	if len(set) == 0 {
		return nil
	}
	var plain []string
	eachText("", resource.NewProperty(outputs), false, func(_, text string, isSecret bool) {
		if !isSecret {
			plain = append(plain, text)
		}
	})
	return set.NotIn(strings.Join(plain, "\x00"))
}

// escaped returns the secrets as they stand in a URL and in JSON, where that differs.
func (set Set) escaped() (more Set) {
	for _, s := range set {
		if s.isCommon {
			continue
		}
		for _, form := range []string{url.QueryEscape(s.text), inJSON(s.text)} {
			if form != s.text {
				more = append(more, Secret{Upstream: s.Upstream, field: s.field, text: form})
			}
		}
	}
	return more
}

// inJSON returns a text as it stands between the quotes of a JSON string. A large secret is most often in base64, and is then not copied.
func inJSON(text string) string {
	const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	if strings.Trim(text, base64Alphabet) == "" {
		return text
	}
	quoted, _ := json.Marshal(text) // Any text can be encoded.
	return string(quoted[1 : len(quoted)-1])
}

// eachText calls visit with every text and every number in v, and with the name of the field that it is in.
func eachText(field string, v resource.PropertyValue, isSecret bool, visit func(field, text string, isSecret bool)) {
	isSecret = isSecret || v.IsSecret()
	switch v = value.Bare(v); {
	case v.IsArray():
		for _, element := range v.ArrayValue() {
			eachText(field, element, isSecret, visit)
		}
	case v.IsObject():
		for key, part := range v.ObjectValue() {
			eachText(string(key), part, isSecret, visit)
		}
	case v.IsString() || v.IsNumber():
		visit(field, textOf(v), isSecret)
	}
}

// textOf returns a text or a number as text, and "" for anything else.
func textOf(v resource.PropertyValue) string {
	if v.IsNumber() {
		return strconv.FormatFloat(v.NumberValue(), 'f', -1, 64)
	}
	text, _ := v.V.(string)
	return text
}

// NotIn returns the secrets that are no part of an ID. State has an ID in plain text, so there is nothing left to hide of those.
func (set Set) NotIn(id string) Set {
	return slices.DeleteFunc(slices.Clone(set), func(s Secret) bool { return strings.Contains(id, s.text) })
}

// Distinctive returns the secrets that count wherever they appear.
func (set Set) Distinctive() Set {
	return slices.DeleteFunc(slices.Clone(set), func(s Secret) bool { return s.isCommon })
}

// Hidden returns the texts that no message may show. A message has no fields, so short words count too.
func (set Set) Hidden() (texts []any) {
	for _, s := range set {
		if len(s.text) >= shortest && !s.isShown {
			texts = append(texts, s.text)
		}
	}
	return texts
}

// Upstreams names those that have the secrets, sorted.
func (set Set) Upstreams() (names []string) {
	for _, s := range set {
		names = append(names, s.Upstream)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isIn reports whether the text of a field is secret.
func (set Set) isIn(field, text string) bool {
	return slices.ContainsFunc(set, func(s Secret) bool {
		if s.isCommon {
			return strings.EqualFold(s.field, field) && s.text == strings.TrimSpace(text)
		}
		return strings.Contains(text, s.text)
	})
}
