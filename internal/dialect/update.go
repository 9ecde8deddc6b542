package dialect

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// These outputs are for a provider's own use. Each is the same with every provider that has it.
const (
	// inputsKey repeats the inputs. The Kubernetes provider has it in states and plans, and some native ones of the clouds in states alone.
	inputsKey = "__inputs"
	// bridgeStateKey is in every state that the Terraform bridge has read or written. The dynamic bridge leaves it out of a plan.
	// A provider that is bridged statically, as pulumi-aws is, puts it into any plan that has no unknowns.
	bridgeStateKey = "__pulumi_raw_state_delta"
)

// Plan is a custom resource in a preview.
type Plan struct {
	Token string
	// Planned is the reply to its registration. Stored are the outputs that the last up left, if it is InStack.
	Planned, Stored resource.PropertyMap
	InStack         bool
}

// Inputs are those of an update, as a hook is told them.
type Inputs struct{ Old, New resource.PropertyMap }

// Compare says how the plan differs from the stack. told is nil unless a hook has told of an update.
func (p Plan) Compare(told *Inputs) (e rule.ExistingEvidence, u rule.Update) {
	e = rule.ExistingEvidence{InStack: p.InStack, MayGuessIDs: p.mayGuessIDs()}
	if !p.InStack {
		return e, u
	}
	id := sdk.IDOf(p.Planned)
	before, after := ownFields(p.Stored), ownFields(p.Planned)
	e.HasUnknowns, e.WasRead = after.ContainsUnknowns(), p.Planned.HasValue(bridgeStateKey)
	e.SameID = slices.ContainsFunc(slices.Collect(maps.Values(p.Stored)), func(v resource.PropertyValue) bool { return value.Bare(v).V == id })

	var changed, computed []value.Path
	switch oldInputs := value.Fields(p.Stored[inputsKey]); {
	case oldInputs != nil && p.Planned.HasValue(inputsKey):
		e.ByInputs = true
		changed = value.Differences(oldInputs, value.Fields(p.Planned[inputsKey]))
		computed = computedChanges(before, after, changed)
	case p.isEcho():
		e.ByInputs = true
		changed = value.Differences(oldInputs, after)
	default:
		changed, computed = p.outputChanges(told)
	}
	// No plan knows a new etag and nothing else. That comes from a refresh, or from a stock getter, which reads in every run.
	e.Differs = len(changed) > 0 || e.HasUnknowns
	e.NewLife = slices.ContainsFunc(slices.Concat(changed, computed), isOfLife)

	u = NewUpdate(changed, func(path value.Path) value.Path {
		return path[:min(len(value.PublicPart(before, path)), len(value.PublicPart(after, path)))]
	})
	for _, path := range computed {
		u.ComputedPaths = append(u.ComputedPaths, path)
	}
	return e, u
}

// NewUpdate describes an update of the fields at paths. public returns as much of a path as a message may show.
func NewUpdate(paths []value.Path, public func(value.Path) value.Path) (u rule.Update) {
	u.OnlyLabels = len(paths) > 0
	for _, path := range paths {
		key, isLabel := labelAt(path)
		u.OnlyLabels = u.OnlyLabels && isLabel
		if key != "" {
			u.LabelKeys = append(u.LabelKeys, key)
		}
		u.Paths = append(u.Paths, path)
		u.Fields = append(u.Fields, redact.Line(resource.PropertyPath(public(path)).String()))
	}
	u.Fields = slices.Compact(u.Fields)
	return u
}

// isEcho reports whether the plan of a Kubernetes object is just its inputs. It is if one of those is unknown, or if a dry run is forbidden.
func (p Plan) isEcho() bool {
	return IsObject(p.Token) && p.Stored.HasValue(inputsKey) && !p.Planned.HasValue(inputsKey)
}

// mayGuessIDs is false where the provider is known to give no ID to what it has yet to create, as the bridge and the native providers do not.
func (p Plan) mayGuessIDs() bool {
	isNative := p.Stored.HasValue(inputsKey) || strings.HasSuffix(sdk.Package(p.Token), "-native")
	isKnownToPlan := p.InStack && isNative
	return Of(p.Token).MayGuessIDs() && !isKnownToPlan && !p.Stored.HasValue(bridgeStateKey)
}

// outputChanges is for a plan that has no record of its inputs. It tells the outputs that the program changes from those that change with them.
//
// A native provider plans every output as unknown that is not an input. The old inputs say which those are. Without
// them only well-known names do, and any other output counts as changed. The bridge makes unknown only what it expects to change.
func (p Plan) outputChanges(told *Inputs) (changed, computed []value.Path) {
	before, after := ownFields(p.Stored), ownFields(p.Planned)
	oldInputs := value.Fields(p.Stored[inputsKey])
	var newInputs []value.Path
	if told != nil {
		oldInputs = told.Old
		newInputs = slices.DeleteFunc(value.Differences(told.Old, told.New), isInternal)
	}
	knowsInputs := oldInputs != nil && after.ContainsUnknowns() && !p.Stored.HasValue(bridgeStateKey)
	for _, path := range value.Changes(before, after) {
		now, given := value.Bare(value.Part(after, path)), value.Part(oldInputs, path)
		isOpen := now.IsComputed() || now.IsNull() && knowsInputs
		switch {
		case slices.ContainsFunc(newInputs, path.Overlaps):
			changed = append(changed, path)
		case isBookkeeping(path), isOpen && isFixed(path), isOpen && knowsInputs && given.IsNull():
			computed = append(computed, path)
		// The plan repeats an input as it was given, and the state has it as the cloud spells it.
		case knowsInputs && value.SameData(given, now):
		default:
			changed = append(changed, path)
		}
	}
	// An input need not be an output too. If nothing shows, all of the object stays in doubt.
	for _, input := range newInputs {
		if len(changed) > 0 && !slices.ContainsFunc(changed, input.Overlaps) {
			changed = append(changed, input)
		}
	}
	return changed, computed
}

func isInternal(path value.Path) bool {
	return slices.ContainsFunc(path, func(step any) bool {
		key, _ := step.(string)
		return resource.IsInternalPropertyKey(resource.PropertyKey(key))
	})
}

// Has reports whether the resource has anything at path, before or after the update. A step "*" fits any, so the path counts up to there.
func (p Plan) Has(path value.Path) bool {
	if i := slices.Index(path, "*"); i >= 0 {
		path = path[:i]
	}
	return slices.ContainsFunc([]resource.PropertyMap{p.Stored, p.Planned}, func(outputs resource.PropertyMap) bool {
		return !value.Part(outputs, path).IsNull() || !value.Part(value.Fields(outputs[inputsKey]), path).IsNull()
	})
}

// ownFields returns the outputs that a program can see.
func ownFields(outputs resource.PropertyMap) resource.PropertyMap {
	own := sdk.Own(outputs)
	maps.DeleteFunc(own, func(key resource.PropertyKey, _ resource.PropertyValue) bool {
		return resource.IsInternalPropertyKey(key)
	})
	return own
}

// HasProperty reports whether a resource with the given outputs has an input or an output of that name.
func HasProperty(outputs resource.PropertyMap, name string) bool {
	_, isOutput := outputs[resource.PropertyKey(name)]
	_, isInput := value.Fields(outputs[inputsKey])[resource.PropertyKey(name)]
	return isOutput || isInput
}

// computedChanges returns the outputs that change because the inputs at changed do. The reply may come from a dry run,
// and so also have what controllers have written since the last up. That is no change, so a known value counts only beside a changed input.
func computedChanges(before, after resource.PropertyMap, changed []value.Path) []value.Path {
	if len(changed) == 0 {
		return nil
	}
	return slices.DeleteFunc(value.Changes(before, after), func(p value.Path) bool {
		isBeside := p[0] != "metadata" && slices.ContainsFunc(changed, func(input value.Path) bool { return input[0] == p[0] })
		return !isBeside && !value.Part(after, p).ContainsUnknowns()
	})
}

// bookkeeping matches the outputs that change with any update.
var bookkeeping = regexp.MustCompile(`(?i)^(etag|systemData|.*fingerprint|(last)?(updated?|modified)(time|at|date)?)$`)

func isBookkeeping(p value.Path) bool {
	name, _ := p[0].(string)
	return bookkeeping.MatchString(name)
}

func isOfLife(p value.Path) bool {
	name, _ := p[len(p)-1].(string)
	return (len(p) == 1 || len(p) == 2 && p[0] == "metadata") && slices.Contains(lifeKeys, resource.PropertyKey(name))
}

// isFixed reports whether an output is the same after any update in place that succeeds.
func isFixed(p value.Path) bool { return isOfLife(p) || len(p) == 1 && p[0] == "provisioningState" }

// Identities returns texts of which two resources of one type share one only if they are the same object, the surest first.
func Identities(outputs resource.PropertyMap) (all []string) {
	metadata := value.Fields(outputs["metadata"])
	for _, part := range []struct {
		what string
		v    resource.PropertyValue
	}{{"uid", metadata["uid"]}, {"id", outputs["id"]}, {"name", outputs["name"]}} {
		if v := value.Bare(part.v); v.IsString() && v.StringValue() != "" {
			all = append(all, part.what+" "+v.StringValue())
		}
	}
	return all
}

// IsGroup reports whether token is that of a ConfigFile, a ConfigGroup, a Chart or a Directory.
func IsGroup(token string) bool { return strings.HasPrefix(token, Kubernetes+":") }

// IsPatch reports whether token is that of a resource which changes a Kubernetes object that something else has made.
func IsPatch(token string) bool { return IsObject(token) && strings.HasSuffix(token, "Patch") }

// MayBe reports whether a resource that is being created or replaced may be, or patch, the object that has the given ID.
func (p Plan) MayBe(id string) bool {
	if !IsObject(p.Token) {
		return p.InStack && ShowsID(p.Stored, id)
	}
	name := value.Bare(value.Part(p.Planned, value.Path{"metadata", "name"}))
	return !name.IsString() || strings.HasSuffix("/"+id, "/"+name.StringValue())
}

// passiveGroups are built-in API groups whose controllers write only to their own objects, and to those that they make.
var passiveGroups = []string{
	"", "apps", "autoscaling", "policy", "rbac.authorization.k8s.io", "networking.k8s.io", "storage.k8s.io", "scheduling.k8s.io",
	"apiextensions.k8s.io", "admissionregistration.k8s.io",
}

// MayProduce reports whether token is the type of a Job or a custom resource, which may have something write to any other object.
func MayProduce(token string) bool {
	if !IsObject(token) {
		return false
	}
	o, _ := ParseObject(token, "any")
	return !slices.Contains(passiveGroups, o.group())
}
