package plugin

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
)

// The engine ignores a request to encrypt an output that a resource does not have. This file sees to it that no such request is lost in silence.

// checkSecretOutputs refuses what is sure to encrypt nothing.
func (c *call) checkSecretOutputs() error {
	if len(c.request.GetAdditionalSecretOutputs()) > 0 {
		return errors.New("the option additionalSecretOutputs does nothing on a component\n" +
			"  name the outputs of an object in the input `secretOutputs`, and make any other output secret where you use it")
	}
	for _, given := range c.inputs.get("secretOutputs").elements() {
		isDerived := dialect.IsObject(c.token) && slices.Contains([]string{"values", "outputs"}, given.text())
		if isDerived || strings.ContainsAny(given.text(), ".[") {
			return given.errorf(`is %s, and Pulumi encrypts only whole outputs of the object: name the one that has the value, like "data"`,
				redact.Quote(given.text()))
		}
	}
	return nil
}

// secretOutputs returns the names that the read is to encrypt.
func (c *call) secretOutputs() (names []string) {
	for _, name := range c.inputs.get("secretOutputs").texts() {
		names = append(names, spellingsOf(name)...)
	}
	return names
}

var startOfWord = regexp.MustCompile(`^[A-Z]|_[a-z0-9]`)

// spellingsOf returns the name of an output, and what a provider calls it if it is spelt as the SDK of Python or C# has it.
func spellingsOf(name string) []string {
	inSchema := startOfWord.ReplaceAllStringFunc(name, func(start string) string {
		if letter, isInner := strings.CutPrefix(start, "_"); isInner {
			return strings.ToUpper(letter)
		}
		return strings.ToLower(start)
	})
	return slices.Compact([]string{name, inSchema})
}

// warnOfAbsentSecretOutputs is for a name that may be misspelt. It is no error, because an object may gain the output later.
func (c *call) warnOfAbsentSecretOutputs(outputs resource.PropertyMap) {
	has := func(name string) bool {
		_, ok := outputs[resource.PropertyKey(name)]
		return ok
	}
	for _, given := range c.inputs.get("secretOutputs").elements() {
		if slices.ContainsFunc(spellingsOf(given.text()), has) {
			continue
		}
		absent := given.errorf("is %s, and the object has no such output; it has %s", redact.Quote(given.text()), redact.List(namesOf(outputs)))
		c.session.run.Engine.Warn("read " + redact.Quote(c.request.GetName()) + ": " + absent.Error())
	}
}
