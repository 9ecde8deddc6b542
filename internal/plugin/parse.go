package plugin

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// This file checks the texts for which a Go program has types.

var (
	tokenForm = regexp.MustCompile(`^[a-zA-Z][\w-]*:[\w./-]+:[a-zA-Z][\w-]*$`)
	// objectForm matches the type of a Kubernetes object, or of a Helm release.
	objectForm = regexp.MustCompile(`^kubernetes:[a-z0-9.-]+/[a-z][a-z0-9-]*:[A-Z][\w-]*$`)
)

// parseToken sets c.token.
func (c *call) parseToken() error {
	given, function := c.inputs.get("type"), c.inputs.get("function")
	switch {
	case function.isGiven():
		c.token = function.text()
		if !tokenForm.MatchString(c.token) {
			return function.errorf(`is %s, which is not a token: write it like "aws:ssm/getParameter:getParameter"`, redact.Quote(c.token))
		}
	case given.isGiven():
		c.token = given.text()
		return checkType(given)
	case c.inputs.get("kind").isGiven():
		c.token = dialect.Object{APIVersion: c.inputs.get("apiVersion").text(), Kind: c.inputs.get("kind").text()}.Token()
	}
	return nil
}

func checkType(given input) error {
	token := given.text()
	switch pkg := sdk.Package(token); {
	case !tokenForm.MatchString(token):
		return given.errorf(`is %s, which is not a type token: write it as a URN has it, like "kubernetes:core/v1:Service" or "aws:s3/bucket:Bucket"`,
			redact.Quote(token))
	case pkg == "pulumi" || pkg == "readafter" || isKubernetesComponent(token):
		return given.errorf("is %s, which cannot be read: give the type of an object that a provider manages", redact.Quote(token))
	case pkg == dialect.Kubernetes && !objectForm.MatchString(token):
		return given.errorf(`is %s, which is not a Kubernetes type: write the group, the version and the kind, like "kubernetes:core/v1:Service" `+
			`or "kubernetes:cert-manager.io/v1:Certificate"`, redact.Quote(token))
	}
	return nil
}

// labelWord has no character that means something in a selector.
var labelWord = regexp.MustCompile(`^[\w./-]*$`)

// identifier returns the input that says which object to read. It is absent for a component that takes none.
func (c *call) identifier() (input, error) {
	var names []string
	for _, f := range c.component.inputs {
		if slices.Contains([]string{"resourceId", "matching", "ownedBy"}, f.name) {
			names = append(names, f.name)
		}
	}
	if names == nil {
		return input{}, nil
	}
	return oneOf(c.inputs, names...)
}

func (c *call) checkIdentifier() error {
	if _, err := c.identifier(); err != nil {
		return err
	}
	if owner := c.inputs.get("ownedBy"); owner.v.IsArray() || owner.v.IsObject() {
		return owner.errorf("is %s: give one resource", describe(owner.v))
	}
	labels := c.inputs.get("matching").get("labels")
	for _, key := range labels.fields().StableKeys() {
		if key == "" || !labelWord.MatchString(string(key)+labels.get(string(key)).text()) {
			return labels.errorf("has a key or a value that no label can have: use letters, digits and . _ - /, or give a selector as one string")
		}
	}
	return nil
}

// selector returns the labels as the text of a selector, with their flags.
func selector(labels input) sdk.Value {
	v := labels.settled()
	var terms []string
	for _, key := range labels.fields().StableKeys() {
		label := labels.get(string(key))
		v.Absorb(label.settled())
		terms = append(terms, string(key)+"="+label.text())
	}
	if terms != nil {
		v.V = strings.Join(terms, ",")
	}
	return v
}

// parsePaths sets c.paths.
func (c *call) parsePaths() (err error) {
	c.paths = map[string]value.Path{}
	for name, given := range c.pathInputs() {
		c.paths[name], err = value.ParsePath(given.text())
		if err != nil {
			return given.errorf("is %s, a %w", redact.Quote(given.text()), err)
		}
	}
	return nil
}

// pathInputs returns the `fields` by name, or the `path` of a Keep under "".
func (c *call) pathInputs() map[string]input {
	if path := c.inputs.get("path"); path.isGiven() {
		return map[string]input{"": path}
	}
	fields, all := c.inputs.get("fields"), map[string]input{}
	elements := fields.elements()
	for i, key := range fields.fields().StableKeys() {
		all[string(key)] = elements[i]
	}
	return all
}

// parseWait sets c.timeout.
func (c *call) parseWait() (err error) {
	given := c.inputs.get("wait")
	if !given.isGiven() {
		return nil
	}
	c.timeout, err = time.ParseDuration(given.text())
	if err != nil || c.timeout < time.Millisecond {
		return given.errorf(`is %s, which is not a time to wait: write it like "90s", "5m" or "1h30m"`, redact.Quote(given.text()))
	}
	return nil
}
