package plugin

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// findProvider returns a reference to the provider that a stock getter would use, or "" if the engine is to choose the default one.
func (c *call) findProvider() (string, error) {
	pkg := sdk.Package(c.token)
	if given := c.request.GetProviders()[pkg]; given != "" || pkg == "" {
		return given, nil
	}
	if inherited, err := c.session.providerOfParent(resource.URN(c.request.GetParent()), pkg); err != nil || inherited != "" {
		return inherited, err
	}
	if err := c.checkDefaultIsInUse(pkg); err != nil {
		return "", err
	}
	provider, err := c.defaultProvider(pkg)
	if err != nil || provider == "" {
		return "", err
	}
	return c.session.referenceTo(provider)
}

// checkDefaultIsInUse refuses a read that would bring the default provider for pkg into a stack, behind upstreams that have explicit ones.
//
// An SDK's transformation may have given them those. It would give one to a stock getter too, but it does not run on our read.
func (c *call) checkDefaultIsInUse(pkg string) error {
	e := c.session.run.Engine
	var upstream, explicit resource.URN
	for _, urn := range c.namedURNs() {
		members, err := c.session.membersOf(urn)
		if err != nil {
			return err
		}
		for _, member := range append([]resource.URN{urn}, members...) {
			record, err := e.Describe(member)
			switch {
			case err != nil:
				return err
			case serves(record.Provider, pkg) && isDefault(record.Provider):
				return nil
			case serves(record.Provider, pkg) && explicit == "":
				upstream, explicit = urn, record.Provider
			}
		}
	}
	if explicit == "" {
		return nil
	}
	snapshot, err := e.Snapshot()
	if err != nil || slices.ContainsFunc(providersIn(snapshot, pkg), isDefault) {
		return err
	}
	return fmt.Errorf("it follows %s, which uses the provider %s, but it has no provider itself, and the stack has no default one\n"+
		"  give the read a `provider`, or to use the default one, a `dependsOn` on a resource that does", redact.Quote(upstream.Name()), redact.Quote(explicit.Name()))
}

// addProvider gives the read that of its package, and notes the explicit ones for the component.
func (c *call) addProvider() error {
	for _, provider := range c.given.Providers {
		urn, err := sdk.URN(c.session.ctx, provider)
		if err != nil {
			return err
		}
		if serves(urn, sdk.Package(c.token)) {
			c.add(pulumi.Provider(provider))
		}
		if !isDefault(urn) {
			c.passedOn = append(c.passedOn, provider)
		}
	}
	return nil
}

// referenceTo returns that of a provider which this run has registered.
func (s *session) referenceTo(provider resource.URN) (string, error) {
	e := s.run.Engine
	record, err := e.Describe(provider)
	reference := string(provider) + "::" + cmp.Or(record.ID, engine.UnknownID)
	if isDefault(provider) {
		e.NoteDefault(provider, reference)
	}
	return reference, err
}

// defaultProvider returns the default provider for pkg that the stack's own resources use, or "" if the engine knows that itself.
//
// Each version of a provider has a default one of its own, and an SDK sends its version with each resource. We have no such SDK.
func (c *call) defaultProvider(pkg string) (resource.URN, error) {
	e := c.session.run.Engine
	for _, urn := range c.namedURNs() {
		record, err := e.Describe(urn)
		if err != nil || serves(record.Provider, pkg) && isDefault(record.Provider) {
			return record.Provider, err
		}
	}
	// A language's own plugin tells the engine the version of each SDK in the program. An inline program has no such plugin.
	if os.Getenv("PULUMI_AUTOMATION_API") != "true" {
		return "", nil
	}
	return c.session.storedDefaults.Get(pkg, func() (resource.URN, error) { return c.startStoredDefault(pkg) })
}

// startStoredDefault has the engine register the newest default provider for pkg that the stack holds. It returns "" if there is none.
func (c *call) startStoredDefault(pkg string) (newest resource.URN, err error) {
	e := c.session.run.Engine
	snapshot, err := e.Snapshot()
	if err != nil {
		return "", err
	}
	var version semver.Version
	for _, urn := range providersIn(snapshot, pkg) {
		// The name of one that has a pre-release version or a download URL does not give those back, so it does not parse.
		stored, err := semver.Parse(strings.ReplaceAll(strings.TrimPrefix(urn.Name(), "default_"), "_", "."))
		if err == nil && isDefault(urn) && (newest == "" || stored.GT(version)) {
			newest, version = urn, stored
		}
	}
	if newest == "" {
		return "", nil
	}
	if record, err := e.DescribeNow(newest); err != nil || record.Found {
		return newest, err
	}
	// Asked about an unknown ID, the engine registers the provider, and asks it nothing.
	_, err = e.AskProvider(c.session.ctx, engine.Provider{Version: version.String()}, c.token, engine.UnknownID, nil)
	if err != nil {
		return "", fmt.Errorf("cannot start the default provider for %s: %w\n  give the read a `provider`, or a `dependsOn` on a resource of that package", pkg, err)
	}
	record, err := e.DescribeNow(newest)
	if !record.Found {
		return "", err
	}
	return newest, err
}

func providerType(pkg string) string { return "pulumi:providers:" + pkg }

// providersIn returns those for pkg that the stack holds.
func providersIn(snapshot *engine.Snapshot, pkg string) []resource.URN {
	return snapshot.OfType(tokens.Type(providerType(pkg)))
}

func serves(provider resource.URN, pkg string) bool {
	return provider != "" && string(provider.Type()) == providerType(pkg)
}

// isDefault goes by the name that the engine gives a default provider, which has no parent.
func isDefault(provider resource.URN) bool {
	return provider.QualifiedType() == provider.Type() && defaultName.MatchString(provider.Name())
}

var defaultName = regexp.MustCompile(`^default(_\d+_\d+_\d+.*)?$`)
