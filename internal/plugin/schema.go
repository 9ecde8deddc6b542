package plugin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// spec is a part of the schema.
type spec = map[string]any

// Schema returns the package's schema, from which Pulumi generates an SDK for each language.
func Schema(version string) ([]byte, error) {
	types, all := spec{}, spec{}
	for _, c := range components() {
		inputs, requiredInputs := properties(c.inputs, true, types)
		outputs, requiredOutputs := properties(c.outputs, false, types)
		all[c.token()] = spec{
			"isComponent": true, "type": "object", "description": c.about + "\n\n" + c.examples(),
			"inputProperties": inputs, "requiredInputs": requiredInputs, "properties": outputs, "required": requiredOutputs,
		}
	}
	return json.MarshalIndent(spec{
		"name": "readafter", "version": version, "displayName": "readafter", "license": "Apache-2.0",
		"description": "Reads an object after whatever makes it: deferred in a preview, and waited for in an up.",
		"repository":  "https://github.com/readafter/readafter",
		"resources":   all, "types": types,
		"language": spec{
			"nodejs": spec{"respectSchemaVersion": true},
			"python": spec{"respectSchemaVersion": true, "pyproject": spec{"enabled": true}},
			"csharp": spec{"respectSchemaVersion": true},
		},
	}, "", "  ")
}

// properties returns the specs of some fields, and the names of those that are required. It adds the records among them to types.
func properties(fields []field, areInputs bool, types spec) (all spec, required []string) {
	all, required = spec{}, []string{}
	for _, f := range fields {
		property := f.shape.spec(areInputs && !f.late, types)
		property["description"] = f.about
		if areInputs {
			property["description"] = fmt.Sprintf("%s\n\nExample: `%s`", f.about, f.sample())
		}
		all[f.name] = property
		if f.required {
			required = append(required, f.name)
		}
	}
	return all, required
}

// spec returns the type. A plain one takes no output, so a compiler refuses what a preview might not know.
func (s shape) spec(plain bool, types spec) (t spec) {
	switch s.kind {
	case kindText:
		t = spec{"type": "string"}
	case kindFlag:
		t = spec{"type": "boolean"}
	case kindCount:
		t = spec{"type": "integer"}
	case kindList:
		t = spec{"type": "array", "items": s.element.spec(plain, types)}
	case kindMap:
		t = spec{"type": "object", "additionalProperties": s.element.spec(plain, types)}
	case kindLabels:
		t = spec{"oneOf": []spec{text.spec(plain, types), mapOf(text).spec(plain, types)}}
	case kindRecord:
		token := "readafter:index:" + s.name
		fields, required := properties(s.fields, true, types)
		types[token] = spec{"type": "object", "properties": fields, "required": required}
		// A generated record can hold an output only if it is an input itself.
		return spec{"$ref": "#/types/" + token}
	case kindAny, kindResources:
		t = spec{"$ref": "pulumi.json#/Any"}
	}
	if plain {
		t["plain"] = true
	}
	return t
}

// reference is an example's use of another resource: its name, and perhaps one of its outputs.
type reference []string

// entries are an example's map, in order.
type entries []struct {
	key   string
	value any
}

// sample returns the example of an input as TypeScript has it.
func (f field) sample() string { return typeScript.literal(f.example) }

// examples returns the component's example in each language, in the form that Pulumi's generators take apart.
func (c component) examples() string {
	var inTypeScript, inPython, inYAML strings.Builder
	for _, name := range c.example {
		example := c.inputs[slices.IndexFunc(c.inputs, func(f field) bool { return f.name == name })].example
		fmt.Fprintf(&inTypeScript, "    %s: %s,\n", name, typeScript.literal(example))
		fmt.Fprintf(&inPython, "    %s=%s,\n", python.spell(name), python.literal(example))
		fmt.Fprintf(&inYAML, "      %s: %s\n", name, yaml.literal(example))
	}
	return fmt.Sprintf("{{%% examples %%}}\n## Example Usage\n{{%% example %%}}\n"+
		"```typescript\nconst example = new readafter.%[1]s(\"example\", {\n%[2]s});\n```\n"+
		"```python\nexample = readafter.%[1]s(\n    \"example\",\n%[3]s)\n```\n"+
		"```yaml\nresources:\n  example:\n    type: readafter:%[1]s\n    properties:\n%[4]s```\n"+
		"{{%% /example %%}}\n{{%% /examples %%}}", c.name, &inTypeScript, &inPython, &inYAML)
}

// literal writes an example in the language.
func (l language) literal(example any) string {
	var parts []string
	switch v := example.(type) {
	case reference:
		if l == yaml {
			return `"${` + strings.Join(v, ".") + `}"`
		}
		return strings.Join(v, ".")
	case []any:
		for _, element := range v {
			parts = append(parts, l.literal(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case entries:
		for _, entry := range v {
			key := entry.key
			if l == python {
				key = l.literal(key)
			}
			parts = append(parts, key+": "+l.literal(entry.value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case bool:
		if l == python {
			return map[bool]string{true: "True", false: "False"}[v]
		}
	}
	return fmt.Sprintf("%#v", example)
}
