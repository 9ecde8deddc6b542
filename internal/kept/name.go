package kept

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/sdk"
)

const (
	// HolderType is the type of the component that holds a record.
	HolderType = "readafter:index:Kept"
	infix      = "-kept-"
)

// name is the URN of a Keep's read, from which those of its own resources are made.
type name resource.URN

var notAName = regexp.MustCompile(`[^a-z0-9]+`)

// holderName has the package and the kind of what is read, since two providers may each have a Secret.
func holderName(keep, token string) string {
	return keep + infix + notAName.ReplaceAllString(strings.ToLower(token), "-")
}

func (n name) urn() resource.URN { return resource.URN(n) }

// parents returns the types of the Keep's ancestors, or "" for a child of the stack.
func (n name) parents() tokens.Type {
	qualified := string(n.urn().QualifiedType())
	return tokens.Type(qualified[:max(0, strings.LastIndex(qualified, "$"))])
}

func (n name) long() string { return holderName(n.urn().Name(), string(n.urn().Type())) }

// sibling returns the URN of a resource that has the Keep's parent.
func (n name) sibling(token tokens.Type, text string) resource.URN {
	return resource.NewURN(n.urn().Stack(), n.urn().Project(), n.parents(), token, text)
}

func (n name) holder() resource.URN { return n.sibling(HolderType, n.long()) }

// spare has no parent, so that it needs nothing else to exist. base is the name that it extends.
func (n name) spare(base string) resource.URN {
	parents := digest(string(n.sibling(engine.StashType, "").QualifiedType()))[:8]
	return resource.NewURN(n.urn().Stack(), n.urn().Project(), "", engine.StashType, base+"-latest-"+parents)
}

// under returns the name that the Keep had under an alias. The stack and the project stay, since the stored URNs have today's.
func (n name) under(alias sdk.Alias) name {
	parents, token, text := n.parents(), cmp.Or(tokens.Type(alias.Type), n.urn().Type()), cmp.Or(alias.Name, n.urn().Name())
	switch {
	case alias.URN.IsValid():
		parents, token, text = name(alias.URN).parents(), alias.URN.Type(), alias.URN.Name()
	case alias.NoParent, alias.Parent.IsValid() && alias.Parent.QualifiedType() == resource.RootStackType:
		parents = ""
	case alias.Parent.IsValid():
		parents = alias.Parent.QualifiedType()
	}
	return name(resource.NewURN(n.urn().Stack(), n.urn().Project(), parents, token, text))
}

// holderAlias turns an alias of the Keep into one of its holder. The engine combines that with the aliases of the parent.
func (n name) holderAlias(alias sdk.Alias) *pulumirpc.Alias {
	if alias.URN.IsValid() {
		return aliasTo(n.under(alias).holder())
	}
	spec := &pulumirpc.Alias_Spec{Name: n.under(alias).long(), Parent: &pulumirpc.Alias_Spec_NoParent{NoParent: alias.NoParent}}
	if alias.Parent != "" {
		spec.Parent = &pulumirpc.Alias_Spec_ParentUrn{ParentUrn: string(alias.Parent)}
	}
	return &pulumirpc.Alias{Alias: &pulumirpc.Alias_Spec_{Spec: spec}}
}

func aliasTo(urn resource.URN) *pulumirpc.Alias {
	return &pulumirpc.Alias{Alias: &pulumirpc.Alias_Urn{Urn: string(urn)}}
}

// token returns the type of the object that the value was read from.
func (r Record) token() string {
	token, _, _ := strings.Cut(r.Object, " ")
	return token
}

// owner returns the name of the Keep that stored a record. A spare does not show its parents, so there it may be wrong.
func (r stored) owner() name {
	text := r.urn.Name()
	return name(name(r.urn).sibling(tokens.Type(r.token()), text[:strings.LastIndex(text, infix)]))
}
