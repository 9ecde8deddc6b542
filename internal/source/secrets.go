package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/secrecy"
	"github.com/readafter/readafter/internal/value"
)

// The engine stores and prints a read's outputs before the program sees them. So what is to be
// encrypted must be named when the read is sent, and only whole outputs can be. This file does that.

// cover is how one read keeps the secrets of its upstreams out of the state.
type cover struct {
	secrets secrecy.Set
	// managers are the outputs of the resources that are the object, or patch it.
	managers []resource.PropertyMap
	// encrypt names the outputs that are encrypted beyond those that the program has asked for. It is nil if there are none.
	encrypt []string
	// isBlind is true if those are all that could hold a secret, because no one knows which will. The program sees the others plain.
	isBlind bool
}

// coverFor works out what to encrypt.
func (p Provider) coverFor(at dialect.Address, order reader.Order) (c cover, err error) {
	c.secrets = order.Secrets.NotIn(at.Shown)
	if at.ID != "" {
		c.managers, err = p.View.Managers(order.Facts.SecretHolders(), at.Shown)
	}
	// A manager shows where the object has secrets. That is enough unless it costs nothing to encrypt the rest too.
	for _, manager := range c.managers {
		c.encrypt = append(c.encrypt, secrecy.Names(c.secrets.Mark(manager))...)
	}
	// Former secrets alone bring no twin into the stack, which the next up would only drop. A result that has one is refused instead.
	mayHoldOne := c.secrets.HasCurrent() || len(c.secrets) > 0 && (p.Session.Engine().IsPreview() || !p.Dialect.MarksSecrets())
	c.isBlind = (mayHoldOne || c.encrypt != nil) && (c.managers == nil || !p.Dialect.MarksSecrets())
	if err == nil && c.isBlind {
		// Any other read does not reach the provider, and so has no outputs to show. By the up, its manager may exist.
		mayShow := order.Action == rule.Read || order.Sending == rule.SendIDIfFound
		c.encrypt, err = p.openOutputs(at, c.encrypt, mayShow)
	}
	slices.Sort(c.encrypt)
	c.encrypt = slices.DeleteFunc(slices.Compact(c.encrypt), func(name string) bool { return slices.Contains(p.AskedSecret, name) })
	if len(c.encrypt) == 0 {
		c.encrypt = nil
	}
	return c, err
}

var errUnnamedOutputs = errors.New("its parent or an upstream has a secret, and the outputs of this type are not known, so none can be encrypted before it is read\n" +
	"  name those that may repeat the secret in pulumi.AdditionalSecretOutputs, or give that an empty list")

// openOutputs names all the outputs that could hold a secret. Besides more, it goes by the type and by what the last up read.
func (p Provider) openOutputs(at dialect.Address, more []string, mayShow bool) ([]string, error) {
	snapshot, err := p.Session.Engine().Snapshot()
	if err != nil {
		return nil, err
	}
	stored, err := snapshot.Outputs(at.URN)
	// A dialect that leaves secrets to us knows where its objects can hold one.
	if err == nil && mayShow && p.IsUntyped && len(stored) == 0 && p.Dialect.MarksSecrets() {
		return nil, errUnnamedOutputs
	}
	seen := slices.Concat(p.Declared, more)
	for key := range stored {
		if !resource.IsInternalPropertyKey(key) {
			seen = append(seen, string(key))
		}
	}
	// The engine warns of an attempt to encrypt the ID.
	return slices.DeleteFunc(p.Dialect.OpenOutputs(at.Type, seen), func(name string) bool { return name == "id" }), err
}

// shown returns the outputs as the program is to see them, which is not always as the state has them.
// The pipeline then marks the parts that hold a secret of an upstream.
func (p Provider) shown(at dialect.Address, c cover, raw resource.PropertyMap) (resource.PropertyMap, error) {
	if bared := c.secrets.Distinctive().Bared(raw); bared != nil {
		return nil, fmt.Errorf("it has a secret of an upstream in %s, which nothing showed before it was read, so Pulumi does not encrypt that\n"+
			"  name that output in pulumi.AdditionalSecretOutputs", redact.List(bared))
	}
	shown := withPlain(raw, p.Dialect.ForcedSecretOutputs(at.Type, p.AskedSecret), p.AskedSecret)
	if c.isBlind {
		ownSecrets, err := p.providersSecrets(at, c, shown)
		if err != nil {
			return nil, err
		}
		shown = withPlain(shown, c.encrypt, slices.Concat(ownSecrets, p.AskedSecret))
	}
	forced := p.Dialect.ForcedSecretOutputs(at.Type, nil)
	for _, manager := range c.managers {
		// What repeats the type's own secret in a forced output is scrubbed, so that the rest of it can stay plain.
		if forced != nil {
			manager = manager.Copy()
		}
		for _, name := range forced {
			delete(manager, resource.PropertyKey(name))
		}
		shown = secrecy.Like(shown, manager)
	}
	for _, r := range p.Dialect.Scrub(at.Type, p.AskedSecret, shown) {
		shown = value.WithText(shown, r.Path, r.Text)
	}
	return shown, nil
}

// withPlain returns a copy of outputs in which the named ones, less the exceptions, are not secret as a whole. Their parts keep their own flags.
func withPlain(outputs resource.PropertyMap, names, exceptions []string) resource.PropertyMap {
	plain := outputs.Copy()
	for _, name := range names {
		key := resource.PropertyKey(name)
		if plain[key].IsSecret() && !slices.Contains(exceptions, name) && !resource.IsInternalPropertyKey(key) {
			plain[key] = plain[key].SecretValue().Element
		}
	}
	return plain
}

// providersSecrets names the encrypted outputs that would be secret without our doing. The engine's reply does not tell those
// from the rest. So this reads the object again, as a twin in which only the outputs that hold a secret of an upstream are encrypted.
func (p Provider) providersSecrets(at dialect.Address, c cover, encrypted resource.PropertyMap) (names []string, err error) {
	if !p.Dialect.MarksSecrets() {
		return nil, nil
	}
	twin := twinOf(at)
	twin.ID = at.ID
	twin.SecretOutputs = slices.Concat(c.secrets.Bared(withPlain(encrypted, c.encrypt, nil)), p.AskedSecret, p.Dialect.OpenOutputs(at.Type, nil))
	record, err := p.Session.Engine().RegisterRead(twin)
	for _, name := range c.encrypt {
		// An output that the twin lacks is not shown to be plain.
		if output, ok := record.Outputs[resource.PropertyKey(name)]; !ok || output.IsSecret() {
			names = append(names, name)
		}
	}
	return names, err
}

// deferTwin registers the twin of a deferred read, so that a saved plan does not expect the up to drop it.
func (p Provider) deferTwin(at dialect.Address, c cover) error {
	if !c.secrets.HasCurrent() || !p.Dialect.MarksSecrets() {
		return nil
	}
	e, twin := p.Session.Engine(), twinOf(at)
	snapshot, err := e.Snapshot()
	if err == nil && snapshot.Has(e.URN("", twin.Type, twin.Name)) {
		_, err = e.RegisterRead(twin)
	}
	return err
}

// twinOf returns the twin of a read, with an unknown ID. Reads under different parents may share a name, so the twin's has a digest of their types.
func twinOf(at dialect.Address) engine.Read {
	types := sha256.Sum256([]byte(at.URN.QualifiedType()))
	return engine.Read{Type: at.Token, Name: fmt.Sprintf("readafter-twin-%s-%x", at.URN.Name(), types[:4]), ID: engine.UnknownID, Provider: at.Provider, State: at.State}
}
