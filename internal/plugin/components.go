package plugin

import "slices"

// This file is the table of components. The schema and the checks of inputs both come from it, so its texts are the users' reference.

// component is one resource of the package.
type component struct {
	name, about     string
	inputs, outputs []field
	// example names the inputs that the component's own example sets.
	example []string
	// read makes the read, and waits for it.
	read func(*call) (result, error)
}

func (c component) token() string { return "readafter:index:" + c.name }

// field is an input, a part of one, or an output.
type field struct {
	name, about string
	shape       shape
	// required is true of an input that must be given, and of an output that is never absent.
	required bool
	// late is true of an input that may be unknown or secret. Any other says what kind of read to make, so a preview needs it too.
	late bool
	// example is made of strings, numbers, booleans, lists, entries and references.
	example any
}

// shape is the type of a field.
type shape struct {
	kind kind
	// element is set for a list and a map, and name and fields for a record.
	element *shape
	name    string
	fields  []field
}

type kind int

const (
	kindAny kind = iota
	kindText
	kindFlag
	kindCount
	kindList
	kindMap
	kindRecord
	// kindLabels is a selector as text, or a map of labels.
	kindLabels
	// kindResources is a resource, or a list or a map of them.
	kindResources
)

var (
	anything  = shape{kind: kindAny}
	text      = shape{kind: kindText}
	flag      = shape{kind: kindFlag}
	resources = shape{kind: kindResources}
)

func listOf(element shape) shape { return shape{kind: kindList, element: &element} }
func mapOf(element shape) shape  { return shape{kind: kindMap, element: &element} }
func record(name string, fields ...field) shape {
	return shape{kind: kindRecord, name: name, fields: fields}
}

// These inputs name the object.
var (
	typeInput = field{name: "type", shape: text, required: true, example: "kubernetes:core/v1:Service",
		about: "The type token of what is read, as a URN has it. That of a custom resource is `kubernetes:GROUP/VERSION:KIND`."}
	resourceIDInput = field{name: "resourceId", shape: text, late: true, example: reference{"api", "id"},
		about: "The ID that the stock getter takes: on Kubernetes `NAMESPACE/NAME`, or `NAME`. The read follows whatever the ID derives from. " +
			"It must not be secret. Give exactly one of `resourceId`, `matching` and `ownedBy`."}
	matchingInput = field{name: "matching", late: true, example: entries{{"namespace", "shop"}, {"labels", "app=db"}},
		about: "Finds Kubernetes objects by their labels. Where one object is read, no match is a miss, and several are an error unless the read waits.",
		shape: record("Matching",
			field{name: "namespace", shape: text, late: true, example: "shop",
				about: "The namespace, or `*` for all. Leave it out for a kind that has none."},
			field{name: "labels", shape: shape{kind: kindLabels}, required: true, late: true, example: "app=db,tier in (a,b)",
				about: "A selector as for `kubectl get -l`, or a map of the labels that an object must have."})}
	ownedByInput = field{name: "ownedBy", shape: resources, late: true, example: reference{"job"},
		about: "Finds the Kubernetes objects whose `ownerReferences` name this resource, which the read then follows."}
	stateInput = field{name: "state", shape: mapOf(anything), late: true, example: entries{{"name", "app"}},
		about: "State to send with the read, for the few types whose stock getter needs it. No Kubernetes type does."}
	secretOutputsInput = field{name: "secretOutputs", shape: listOf(text), example: []any{"description"},
		about: "Outputs of the object to encrypt in the state, as the stock option `additionalSecretOutputs` does. " +
			"Outside Kubernetes, a new read behind a resource that has a secret needs it, if only as an empty list."}
	fieldsInput = field{name: "fields", shape: mapOf(text), example: entries{{"port", "spec.ports[0].port"}},
		about: "A property path for each key of `values`. A path that leads to nothing is an error. " +
			"On Kubernetes a path may also be `address`, or start with `secretValues`."}
)

// These inputs say what to wait for.
var (
	waitInput = field{name: "wait", shape: text, example: "5m",
		about: "Makes an up wait for at most this long, from when the upstreams are done. A preview checks once, and defers the read if it must. " +
			"Any other input that waits has ten minutes without it."}
	readyInput = field{name: "ready", shape: flag, example: true,
		about: "Waits until a Kubernetes object is ready, and fails with its controller's message if that gives up. " +
			"A Service of the type LoadBalancer is ready once it has an address."}
	untilInput = field{name: "until", shape: listOf(text), example: []any{"jsonpath={.data.password}"},
		about: "Waits until all of these hold on a Kubernetes object. Each is written as for `kubectl wait --for`."}
	untilAnyInput = field{name: "untilAny", shape: listOf(text), example: []any{"condition=Complete", "condition=Failed"},
		about: "As `until`, but one expression is enough."}
	producedByInput = field{name: "producedBy", shape: resources, late: true, example: reference{"cert"},
		about: "The Kubernetes resource whose controller makes what is read, or several, or a v2 ConfigFile or ConfigGroup or a v4 Chart. " +
			"The read waits until each is healthy at its current spec, and fails with the message of a controller that gives up."}
	failIfInput = field{name: "failIf", example: []any{entries{{"resource", reference{"sealed"}}, {"expression", "condition=Synced=False"}}},
		about: "For a producer whose failure `producedBy` would not recognise. The read waits until its controller has looked at the current spec. " +
			"While the expression holds, an up fails with the controller's message and a preview defers.",
		shape: listOf(record("FailIf",
			field{name: "resource", shape: resources, required: true, late: true, example: reference{"sealed"}, about: "As for `producedBy`."},
			field{name: "expression", shape: text, required: true, example: "condition=Synced=False", about: "As for `until`, or `delete`."}))}
	changesWithInput = field{name: "changesWith", example: []any{entries{{"resource", reference{"release"}}, {"paths", []any{"values.service"}}}},
		about: "Says which updates of an upstream can change the object. A preview reads behind any other update of it, where it would defer. " +
			"The up always reads the current object.",
		shape: listOf(record("ChangesWith",
			field{name: "resource", shape: resources, required: true, late: true, example: reference{"release"},
				about: "A custom resource, or a v2 ConfigFile or ConfigGroup or a v4 Chart. The read follows it."},
			field{name: "paths", shape: listOf(text), example: []any{"values.service"},
				about: "Property paths of the resource, in which `*` fits any step but the first. With none, no update of it can change the object."}))}

	conditionInputs = []field{waitInput, readyInput, untilInput, untilAnyInput, producedByInput, failIfInput, changesWithInput}
	objectInputs    = []field{typeInput, resourceIDInput, matchingInput, ownedByInput, stateInput, secretOutputsInput}
)

var (
	valuesOutput = field{name: "values", shape: mapOf(text), required: true,
		about: "What each path of `fields` leads to. A value that is not a string is given as JSON. If one is secret, all are."}
	foundOutput = field{name: "found", shape: flag, required: true,
		about: "False if the miss is confirmed. Each map is then empty."}

	objectOutputs = []field{
		valuesOutput,
		{name: "metadata", shape: mapOf(anything), required: true, about: "The `metadata` of a Kubernetes object. Empty for anything else."},
		{name: "spec", shape: mapOf(anything), required: true, about: "The `spec` of a Kubernetes object. Empty if there is none."},
		{name: "status", shape: mapOf(anything), required: true, about: "The `status` of a Kubernetes object. Empty if there is none."},
		{name: "data", shape: mapOf(anything), required: true, about: "The `data` of a Kubernetes object, which for a Secret is in base64. Empty if there is none."},
		{name: "secretValues", shape: mapOf(text), required: true,
			about: "The `data` of a Kubernetes Secret, decoded, as a secret. It leaves out a value that is not UTF-8 text. Empty for anything else."},
		{name: "address", shape: text,
			about: "The IP or host name of a Service, an Ingress or a Gateway. It is absent while there is none, so set `ready`."},
		{name: "outputs", shape: mapOf(anything), required: true, about: "All that the stock getter gives, and the `id`. If a part is secret, all of it is."},
	}
)

// components returns the table. It is a function because the methods in it refer to the table in turn.
func components() []component {
	return []component{{
		name: "Get", read: (*call).get, example: []string{"type", "resourceId", "ready"},
		about: "Reads an object after whatever makes it. A preview defers the read while an upstream is being created, or has an update " +
			"that may change the object. It has the URN that the stock getter would give, so moving from that changes nothing.",
		inputs: slices.Concat(objectInputs, []field{fieldsInput}, conditionInputs), outputs: objectOutputs,
	}, {
		name: "Find", read: (*call).find, example: []string{"type", "matching"},
		about: "As Get, for an object that may not exist. A denial, a fault and a timeout are still errors. " +
			"Do not declare the object only when it is not found: the next up finds it, and so deletes it.",
		inputs: slices.Concat(objectInputs, []field{fieldsInput}, conditionInputs), outputs: append(slices.Clip(objectOutputs), foundOutput),
	}, {
		name: "Keep", read: (*call).keep, example: []string{"type", "resourceId", "path", "wait"},
		about: "As Get, for an object that does not last. One value is stored in the stack, encrypted, and is the answer once the object has gone. " +
			"It counts for the same ID, in the same place and the same life of the upstreams. " +
			"Never declare a Keep in an apply: the engine deletes the value whenever that callback is skipped.",
		inputs: slices.Concat(objectInputs, []field{
			{name: "path", shape: text, required: true, example: "spec.clusterIP",
				about: "The property path of the value, as in the `fields` of a Get. Another path voids the stored value."},
			{name: "keepers", shape: mapOf(anything), late: true, example: entries{{"installation", 1}},
				about: "The stored value is void once any of these changes. They also vouch for an upstream that shows no UID or time of creation: " +
					"change one whenever that is made again."},
		}, conditionInputs),
		outputs: []field{{name: "value", shape: text, required: true, about: "What the path leads to, or last led to. A value that is not a string is given as JSON."}},
	}, {
		name: "Gone", read: (*call).gone, example: []string{"type", "matching", "wait"},
		about: "Waits until an object does not exist, or until nothing matches. Name it in the `dependsOn` of what must come after. " +
			"Pulumi deletes last, so it fails at once for an object that this up would delete.",
		inputs:  []field{typeInput, resourceIDInput, matchingInput, ownedByInput, waitInput, changesWithInput},
		outputs: []field{{name: "gone", shape: flag, required: true, about: "True once the miss is confirmed. A preview has it unknown until then."}},
	}, {
		name: "List", read: (*call).list, example: []string{"apiVersion", "kind", "matching", "ready", "atLeast"},
		about: "Reads all the Kubernetes objects of a kind that have some labels, or an owner. Conditions must hold on each. It stores no object.",
		inputs: slices.Concat([]field{
			{name: "apiVersion", shape: text, required: true, example: "v1", about: "As a manifest has it."},
			{name: "kind", shape: text, required: true, example: "Pod", about: "As a manifest has it."},
			matchingInput, ownedByInput,
			{name: "atLeast", shape: shape{kind: kindCount}, example: 3,
				about: "Waits until there are this many objects. Without it, a list that waits wants one."},
		}, conditionInputs),
		outputs: []field{{name: "items", shape: listOf(mapOf(anything)), required: true,
			about: "The objects, sorted by name, without those that are being deleted. A list of Secrets is secret."}},
	}, {
		name: "Lookup", read: (*call).lookup, example: []string{"function", "arguments", "fields", "wait"},
		about: "Calls a provider's function after whatever its arguments derive from. With `wait` it tries again after a miss. It stores no result.",
		inputs: []field{
			{name: "function", shape: text, required: true, example: "aws:ssm/getParameter:getParameter", about: "The function's token, as its provider's schema has it."},
			{name: "arguments", shape: mapOf(anything), late: true, example: entries{{"name", "/shop/url"}},
				about: "The function's arguments, named as in the schema, which is in camel case for every language."},
			{name: "fields", shape: mapOf(text), example: entries{{"url", "value"}}, about: "A property path for each key of `values`. A path that leads to nothing is an error."},
			{name: "optional", shape: flag, example: true, about: "Makes a miss give `found` as false, and no error."},
			{name: "absentIf", shape: text, example: "no such user",
				about: "A regular expression, in the syntax of RE2, for more errors of the function that mean a miss. " +
					"It is needed where the plugin does not know how the provider words one."},
			waitInput, producedByInput, failIfInput, changesWithInput,
		},
		outputs: []field{valuesOutput, {name: "outputs", shape: mapOf(anything), required: true, about: "The function's result. If a part is secret, all of it is."}, foundOutput},
	}, {
		name: "Reachable", read: (*call).reachable, example: []string{"kubeconfig", "wait"},
		about: "Waits until a new cluster's API server is ready and accepts a kubeconfig. Make the Kubernetes provider from its output: " +
			"a provider that starts before its cluster answers never tries again.",
		inputs: []field{
			{name: "kubeconfig", shape: text, required: true, late: true, example: reference{"cluster", "kubeconfig"}, about: "Its contents, or its path."},
			waitInput,
		},
		outputs: []field{{name: "kubeconfig", shape: text, required: true, about: "The input, once the cluster answers. It is secret if that is."}},
	}}
}
