package dialect

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// This file says what an object will look like after an update. A field gets its planned value only where the up is sure to give just that.

// Edits returns what the update of a resource will do to its object, which has the outputs live now.
func (p Plan) Edits(u rule.Update, live resource.PropertyMap) []value.Edit {
	live = ownFields(live)
	switch {
	case p.isEcho():
		return SpecEdits(value.Fields(p.Stored[inputsKey]), ownFields(p.Planned), live)
	case IsObject(p.Token) && p.Planned.HasValue(inputsKey):
		return p.dryRunEdits(u, live)
	}
	return p.outputEdits(u, live)
}

// outputEdits goes by the outputs that differ between the stack and the plan.
func (p Plan) outputEdits(u rule.Update, live resource.PropertyMap) (edits []value.Edit) {
	before, after := ownFields(p.Stored), ownFields(p.Planned)
	for i, path := range slices.Concat(u.Paths, u.ComputedPaths) {
		was, now, seen := value.Part(before, path), value.Part(after, path), value.Part(live, path)
		isComputed := i >= len(u.Paths)
		isOpen := value.Bare(now).IsComputed() || isComputed && now.IsNull()
		switch {
		case was.IsNull() && now.IsNull():
		case isOpen && isComputed && (isFixed(path) || u.OnlyLabels && !isBookkeeping(path)):
		case isOpen:
			edits = append(edits, value.Edit{Path: path, To: unknownLike(now), IsDoubt: true})
		case isSame(seen, now):
		// A read gives this field in another way than the resource has it, or the provider will put a default in its place.
		case !isSame(seen, was), now.IsNull() && len(path) == 1:
			edits = append(edits, value.Edit{Path: path, To: unknownLike(now)})
		default:
			edits = append(edits, value.Edit{Path: path, To: now})
		}
	}
	return edits
}

// unknownLike returns an unknown value that is secret if any of v is.
func unknownLike(v resource.PropertyValue) resource.PropertyValue {
	if v.ContainsSecrets() {
		return resource.MakeSecret(value.Unknown())
	}
	return value.Unknown()
}

// isSame reports whether two outputs hold the same data.
func isSame(a, b resource.PropertyValue) bool {
	return len(value.Changes(resource.PropertyMap{"v": a}, resource.PropertyMap{"v": b})) == 0
}

// dryRunEdits is for a plan that the API server has made from the live object, and that so has all of its defaults.
func (p Plan) dryRunEdits(u rule.Update, live resource.PropertyMap) (edits []value.Edit) {
	after := withoutDrawnValues(ownFields(p.Planned), value.Fields(p.Planned[inputsKey]), live)
	for _, path := range value.Differences(live, after) {
		isGiven := slices.ContainsFunc(u.Paths, func(input []any) bool { return path.Overlaps(input) })
		if path[0] != "status" && (path[0] != "metadata" || isGiven) {
			edits = append(edits, editTo(after, live, path))
		}
	}
	return edits
}

// editTo returns the edit that gives live what after has at path. A map that comes or goes does so as a whole, with its secret flag.
func editTo(after, live resource.PropertyMap, path value.Path) value.Edit {
	for len(path) > 1 {
		parent := path[:len(path)-1]
		was, now := value.Fields(value.Part(live, parent)), value.Part(after, parent)
		isLastKey := now.IsNull() && len(was) == 1
		if !isLastKey && !value.Part(live, parent).IsNull() {
			break
		}
		path = parent
	}
	return value.Edit{Path: path, To: value.Part(after, path)}
}

// withoutDrawnValues makes the ports and addresses unknown that the dry run of a Service has drawn. The up draws them again.
func withoutDrawnValues(planned, inputs, live resource.PropertyMap) resource.PropertyMap {
	if planned["kind"].V != "Service" {
		return planned
	}
	drawn := func(service resource.PropertyMap) []value.Path {
		paths := []value.Path{{"spec", "clusterIP"}, {"spec", "clusterIPs"}, {"spec", "healthCheckNodePort"}}
		for i := range listAt(service, portsPath) {
			paths = append(paths, value.Path{"spec", "ports", i, "nodePort"})
		}
		return paths
	}
	for _, path := range drawn(planned) {
		now := value.Part(planned, path)
		isIn := func(other resource.PropertyMap) bool {
			return slices.ContainsFunc(drawn(other), func(at value.Path) bool { return isSame(value.Part(other, at), now) })
		}
		if !value.IsZero(now) && !isIn(live) && !isIn(inputs) {
			planned = value.With(planned, path, value.Unknown())
		}
	}
	return planned
}

var portsPath = value.Path{"spec", "ports"}

func listAt(fields resource.PropertyMap, path value.Path) []resource.PropertyValue {
	list, _ := value.Bare(value.Part(fields, path)).V.([]resource.PropertyValue)
	return list
}

var (
	// textMaps are the maps of a Kubernetes object that the API server stores just as they are given.
	textMaps = []any{"labels", "annotations", "data", "binaryData", "matchLabels", "selector", "nodeSelector"}
	// mergeKeys name the items of a list. An item whose name changes is a new one, and gets defaults of its own.
	mergeKeys = []any{"name", "port", "containerPort", "mountPath", "type", "key", "ip"}
)

// SpecEdits returns what it does to a live Kubernetes object that what is applied to it changes from before to after.
// No API server has seen after. So what a server may complete or respell is unknown.
func SpecEdits(before, after, live resource.PropertyMap) (edits []value.Edit) {
	isService := after["kind"].V == "Service"
	for _, path := range value.Differences(before, after) {
		was, now := value.Bare(value.Part(before, path)), value.Bare(value.Part(after, path))
		last, parent := path[len(path)-1], path[:len(path)-1]
		var holder any
		if len(parent) > 0 {
			holder = parent[len(parent)-1]
		}
		_, isInItem := holder.(int)
		isText := func(v resource.PropertyValue) bool { return v.IsString() || v.IsNull() }

		edit := editTo(after, live, path)
		unknown := value.Edit{Path: edit.Path, To: unknownLike(edit.To)}
		switch {
		case path[0] == "status", slices.Contains(textMaps, last) && value.IsZero(was) && value.IsZero(now):
			continue
		case isService && slices.Equal(path, value.Path{"spec", "type"}):
			edit = value.Edit{Path: parent, To: value.Unknown()}
		case isService && len(path) > 1 && path.Overlaps(portsPath) && !value.Part(after, portsPath).ContainsUnknowns():
			edit = value.Edit{Path: portsPath, To: servicePorts(after, live)}
		case last == "stringData" || holder == "stringData":
			edit = value.Edit{Path: value.Path{"data"}, To: resource.MakeSecret(value.Unknown())}
		// A key that a Secret got as stringData stays when that is no longer given.
		case after["kind"].V == "Secret" && holder == "data" && now.IsNull():
			edit = unknown
		case slices.Contains(textMaps, holder) && isText(was) && isText(now):
		case isInItem && slices.Contains(mergeKeys, last):
			edit = value.Edit{Path: parent, To: unknownLike(value.Part(after, parent))}
		case !isStoredAsGiven(path, now), value.Part(before, parent).IsNull(), !isSame(value.Part(live, path), was) && !was.IsNull():
			edit = unknown
		}
		edits = append(edits, edit)
	}
	return edits
}

// isStoredAsGiven is true of a text, a number, a flag or a list of those, unless it is empty or may be a quantity.
func isStoredAsGiven(path value.Path, v resource.PropertyValue) bool {
	if v.IsArray() {
		return len(v.ArrayValue()) > 0 && !slices.ContainsFunc(v.ArrayValue(), func(item resource.PropertyValue) bool { return !isStoredAsGiven(path, item) })
	}
	isQuantity := slices.ContainsFunc(path, func(step any) bool { return step == "resources" || step == "hard" || step == "sizeLimit" })
	return !isQuantity && (v.IsNumber() || v.IsBool() || v.IsString() && v.StringValue() != "")
}

// servicePorts returns the ports of a Service as the API server will complete them.
func servicePorts(after, live resource.PropertyMap) resource.PropertyValue {
	kind := value.Bare(value.Part(live, value.Path{"spec", "type"})).V
	var ports []resource.PropertyValue
	for _, given := range listAt(after, portsPath) {
		port := value.Fields(given).Copy()
		if value.IsZero(port["protocol"]) {
			port["protocol"] = resource.NewProperty("TCP")
		}
		if value.IsZero(port["targetPort"]) {
			port["targetPort"] = port["port"]
		}
		if value.IsZero(port["nodePort"]) && (kind == "NodePort" || kind == "LoadBalancer") {
			port["nodePort"] = value.Unknown()
			for _, old := range listAt(live, portsPath) {
				if old := value.Fields(old); isSame(old["port"], port["port"]) {
					port["nodePort"] = old["nodePort"]
				}
			}
		}
		ports = append(ports, resource.NewProperty(port))
	}
	if value.Part(after, portsPath).ContainsSecrets() {
		return resource.MakeSecret(resource.NewProperty(ports))
	}
	return resource.NewProperty(ports)
}

// Edited returns the outputs of an object of the type token, with the edits and with what follows from them.
func Edited(token string, live resource.PropertyMap, edits []value.Edit) resource.PropertyMap {
	edited, onlyLabels, onlyMetadata := live, true, true
	for _, edit := range edits {
		edited = value.With(edited, edit.Path, edit.To)
		_, isLabel := labelAt(edit.Path)
		onlyLabels, onlyMetadata = onlyLabels && isLabel, onlyMetadata && edit.Path[0] == "metadata"
	}
	if len(edits) == 0 || !IsObject(token) {
		return edited
	}
	if live["kind"].V == "Secret" && edited.HasValue("data") {
		edited["data"] = resource.MakeSecret(value.Bare(edited["data"]))
	}
	// A controller may answer anything but a new label with a new status.
	if !onlyLabels {
		edited["status"] = unknownLike(live["status"])
	}
	// To make these two unknown would hide all of the metadata, the name included. So each is counted
	// up: that is the generation that the object will have, and it shows what uses the version as changed.
	generation, version := value.Path{"metadata", "generation"}, value.Path{"metadata", "resourceVersion"}
	if n := value.Bare(value.Part(edited, generation)); n.IsNumber() && !onlyMetadata {
		edited = value.With(edited, generation, resource.NewProperty(n.NumberValue()+1))
	}
	if n, err := strconv.ParseUint(fmt.Sprint(value.Bare(value.Part(edited, version)).V), 10, 64); err == nil {
		edited = value.With(edited, version, resource.NewProperty(strconv.FormatUint(n+1, 10)))
	}
	return edited
}
