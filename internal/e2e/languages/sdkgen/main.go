// Command sdkgen generates the plugin's SDKs for TypeScript and Python, with the generators that pulumi package add uses.
//
// Usage: sdkgen FOLDER < schema.json
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: sdkgen FOLDER < schema.json")
	}
	var spec schema.PackageSpec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return err
	}
	// Even a warning counts, since users would see it.
	pkg, problems, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	if err != nil || len(problems) > 0 {
		return fmt.Errorf("the schema is not valid: %w", errors.Join(err, problems))
	}
	files, err := nodejs.GeneratePackage("sdkgen", pkg, nil, nil, false, nil)
	if err != nil {
		return err
	}
	if err := write(filepath.Join(args[0], "nodejs"), files); err != nil {
		return err
	}
	files, err = python.GeneratePackage("sdkgen", pkg, nil, nil)
	if err != nil {
		return err
	}
	return write(filepath.Join(args[0], "python"), files)
}

func write(dir string, files map[string][]byte) error {
	for name, contents := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, contents, 0o600)); err != nil {
			return err
		}
	}
	return nil
}
