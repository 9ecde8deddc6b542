package cluster

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/health"
)

// HelmRevision is for dialect.Connection. Helm keeps each revision of a release in a Secret.
func (c *Connection) HelmRevision(ctx context.Context, namespace, name string, number int) (*dialect.HelmRevision, error) {
	at := dialect.Object{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, number)}
	_, secret, err := c.fetch(ctx, at)
	if err != nil || secret == nil {
		return nil, err
	}
	record, err := decodeHelmRecord(health.Fields(secret.Object).Part("data").Text("release"))
	if err != nil {
		return nil, err
	}
	revision := &dialect.HelmRevision{IsDeployed: record.Info.Status == "deployed", Values: record.Config, Templates: map[string]string{}}
	for _, file := range record.Chart.Templates {
		revision.Templates[file.Name] = string(file.Data)
	}
	for _, hook := range record.Hooks {
		revision.HookEvents = append(revision.HookEvents, hook.Events...)
	}
	revision.Objects, err = objectsOfManifest(record.Manifest)
	return revision, err
}

// helmRecord has the parts of Helm's record that we use.
type helmRecord struct {
	Info struct {
		Status        string
		FirstDeployed string `json:"first_deployed"`
	}
	Config   map[string]any
	Manifest string
	Hooks    []struct{ Events []string }
	Chart    struct {
		Templates []struct {
			Name string
			Data []byte
		}
	}
}

// maxHelmRecord is the most bytes that a record may unpack to. A Secret holds at most 1 MiB.
const maxHelmRecord = 64 << 20

// decodeHelmRecord takes JSON that Helm has compressed and put in base64, and that the Secret has put in base64 again.
func decodeHelmRecord(data string) (record helmRecord, err error) {
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(data))))
	if err != nil {
		return record, err
	}
	err = errors.Join(json.NewDecoder(io.LimitReader(zipped, maxHelmRecord)).Decode(&record), zipped.Close())
	return record, err
}

// sourceLine is what Helm writes before each document of a manifest. It captures the template's path, without the name of the chart.
var sourceLine = regexp.MustCompile(`(?m)^---\n# Source: [^/\n]*/(.*)\n`)

func objectsOfManifest(manifest string) (objects []dialect.HelmObject, err error) {
	sources := sourceLine.FindAllStringSubmatch(manifest, -1)
	// The text before the first such line comes from no template, as all that a post-renderer has written does.
	for i, text := range sourceLine.Split(manifest, -1) {
		for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
			var object dialect.HelmObject
			if i > 0 {
				object.Template = sources[i-1][1]
			}
			err := decoder.Decode(&object.Fields)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return nil, err
			}
			if object.Fields["kind"] != nil {
				objects = append(objects, object)
			}
		}
	}
	return objects, nil
}
