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
	provider, err := c.providerOfParent(pkg)
	if err == nil && provider == "" {
		provider, err = c.defaultProvider(pkg)
	}
	if err != nil || provider == "" {
		return "", err
	}
	e := c.session.run.Engine
	record, err := e.Describe(provider)
	reference := string(provider) + "::" + cmp.Or(record.ID, engine.UnknownID)
	if isDefault(provider) {
		e.NoteDefault(provider, reference)
	}
	return reference, err
}

// providerOfParent returns the provider for pkg of a custom parent, or "".
//
// A stock getter inherits the providers of all its ancestors. The engine passes on those of components, but none past a custom resource,
// and a URN does not name its ancestors. To the engine, each component of a YAML program is a custom resource too. So where
// a provider may be hidden, the read is refused.
func (c *call) providerOfParent(pkg string) (resource.URN, error) {
	parent := resource.URN(c.request.GetParent())
	if isStack(parent) {
		return "", nil
	}
	record, err := c.session.run.Engine.Describe(parent)
	if err != nil || serves(record.Provider, pkg) {
		return record.Provider, err
	}
	above := strings.Split(string(parent.QualifiedType()), resource.URNTypeDelimiter)
	above = above[:len(above)-1]
	mayHide := slices.ContainsFunc(above, func(token string) bool {
		return record.Provider != "" || sdk.Package(token) == pkg && !isKubernetesComponent(token)
	})
	if !mayHide && len(above) > 1 {
		mayHide, err = c.session.hidden.Get(ancestry{parent, pkg}, func() (bool, error) { return c.session.mayHideProvider(above[1:], pkg) })
		if err != nil {
			return "", err
		}
	}
	if !mayHide && record.Component && c.session.project.language == yaml {
		mayHide, err = c.session.explicit.Get(pkg, func() (bool, error) { return c.session.mayHaveExplicitProvider(pkg) })
		if err != nil {
			return "", err
		}
	}
	if mayHide {
		return "", fmt.Errorf("its parent %s may pass on a provider for %s, which the plugin cannot see\n"+
			"  give the read a `provider`, or another parent", redact.Quote(parent.Name()), pkg)
	}
	return "", nil
}

// ancestry is the parent of a read, and the package whose provider the read needs.
type ancestry struct {
	parent resource.URN
	pkg    string
}

// mayHideProvider reports whether an ancestor of one of these types may be a custom resource of another package, with a provider
// for pkg above it. That needs two things in the stack: an explicit provider for pkg, and any provider for the ancestor's package.
func (s *session) mayHideProvider(between []string, pkg string) (bool, error) {
	snapshot, err := s.stackByNow()
	if err != nil {
		return false, err
	}
	mayBeCustom := func(token string) bool {
		return sdk.Package(token) != pkg && len(providersIn(snapshot, sdk.Package(token))) > 0
	}
	return hasExplicitProvider(snapshot, pkg) && slices.ContainsFunc(between, mayBeCustom), nil
}

// mayHaveExplicitProvider is for a YAML program. That stands in its project's file, which so shows a provider that the stack does not have yet.
func (s *session) mayHaveExplicitProvider(pkg string) (bool, error) {
	if strings.Contains(s.project.text, providerType(pkg)) {
		return true, nil
	}
	snapshot, err := s.stackByNow()
	return err == nil && hasExplicitProvider(snapshot, pkg), err
}

func providersIn(snapshot *engine.Snapshot, pkg string) []resource.URN {
	return snapshot.OfType(tokens.Type(providerType(pkg)))
}

func hasExplicitProvider(snapshot *engine.Snapshot, pkg string) bool {
	return slices.ContainsFunc(providersIn(snapshot, pkg), func(provider resource.URN) bool { return !isDefault(provider) })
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
	for _, urn := range snapshot.OfType(tokens.Type(providerType(pkg))) {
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

func serves(provider resource.URN, pkg string) bool {
	return provider != "" && string(provider.Type()) == providerType(pkg)
}

// isDefault goes by the name that the engine gives a default provider, which has no parent.
func isDefault(provider resource.URN) bool {
	return provider.QualifiedType() == provider.Type() && defaultName.MatchString(provider.Name())
}

var defaultName = regexp.MustCompile(`^default(_\d+_\d+_\d+.*)?$`)
