package plugin

import "github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

// project is what the user's Pulumi.yaml says.
type project struct {
	language language
	// text is the whole file.
	text string
}

// projectIn returns the zero value if the folder is in no project, as when the CLI only wants the schema. Names are then spelt as the schema has them.
func projectIn(dir string) project {
	path, err := workspace.DetectProjectPathFrom(dir)
	if err != nil {
		return project{}
	}
	loaded, err := workspace.LoadProject(path)
	if err != nil {
		return project{}
	}
	return project{language: language(loaded.Runtime.Name()), text: string(loaded.RawValue())}
}
