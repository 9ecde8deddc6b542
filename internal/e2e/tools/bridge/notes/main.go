// Command notes is a provider written with pulumi-go-provider's infer, for the cluster tests.
//
// A note is a file in the configured folder, and its ID is the file's name.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi-go-provider/infer"
)

// Config is the provider's configuration.
type Config struct {
	Folder string `pulumi:"folder"`
}

// Note is the provider's one resource.
type Note struct{}

// Fields are a note's inputs, and its outputs.
type Fields struct {
	Name  string `pulumi:"name"`
	Value string `pulumi:"value"`
}

func path(ctx context.Context, name string) (string, error) {
	folder := infer.GetConfig[Config](ctx).Folder
	if _, err := os.Stat(folder); err != nil {
		return "", fmt.Errorf("the folder is unreachable: %w", err)
	}
	return filepath.Join(folder, name), nil
}

// Create gives an ID in a preview too, as pulumi-command does.
func (Note) Create(ctx context.Context, req infer.CreateRequest[Fields]) (infer.CreateResponse[Fields], error) {
	made := infer.CreateResponse[Fields]{ID: req.Inputs.Name, Output: req.Inputs}
	if req.DryRun {
		return made, nil
	}
	file, err := path(ctx, req.Inputs.Name)
	if err != nil {
		return made, err
	}
	return made, os.WriteFile(file, []byte(req.Inputs.Value), 0o600)
}

// Read reports a miss as infer's users do, with the zero response.
func (Note) Read(ctx context.Context, req infer.ReadRequest[Fields, Fields]) (none infer.ReadResponse[Fields, Fields], err error) {
	file, err := path(ctx, req.ID)
	if err != nil {
		return none, err
	}
	value, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return none, nil
	}
	fields := Fields{Name: req.ID, Value: string(value)}
	return infer.ReadResponse[Fields, Fields]{ID: req.ID, Inputs: fields, State: fields}, err
}

// Delete removes the file.
func (Note) Delete(ctx context.Context, req infer.DeleteRequest[Fields]) (infer.DeleteResponse, error) {
	file, err := path(ctx, req.ID)
	if err != nil {
		return infer.DeleteResponse{}, err
	}
	return infer.DeleteResponse{}, os.Remove(file)
}

func main() {
	provider, err := infer.NewProviderBuilder().WithConfig(infer.Config(Config{})).WithResources(infer.Resource(Note{})).Build()
	if err == nil {
		err = provider.Run(context.Background(), "notes", "1.0.0")
	}
	if err != nil {
		log.Fatal(err)
	}
}
