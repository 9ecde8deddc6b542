// Command files is a Terraform provider that is bridged statically, as most of pulumi-aws and pulumi-gcp is, for the cluster tests.
//
// Its one resource is a file in the configured folder, and its ID is the file's name.
package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	shimv2 "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
)

// onFile turns a function of a file's path into one of Terraform's SDK.
func onFile(f func(d *schema.ResourceData, path string) error) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return func(_ context.Context, d *schema.ResourceData, folder any) diag.Diagnostics {
		if _, err := os.Stat(folder.(string)); err != nil {
			return diag.Errorf("the folder is unreachable: %v", err)
		}
		if d.Id() == "" {
			d.SetId(d.Get("name").(string))
		}
		return diag.FromErr(f(d, filepath.Join(folder.(string), d.Id())))
	}
}

func write(d *schema.ResourceData, path string) error {
	return os.WriteFile(path, []byte(d.Get("value").(string)), 0o600)
}

func read(d *schema.ResourceData, path string) error {
	value, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		d.SetId("")
		return nil
	}
	return errors.Join(err, d.Set("name", d.Id()), d.Set("value", string(value)))
}

func remove(_ *schema.ResourceData, path string) error { return os.Remove(path) }

func main() {
	provider := &schema.Provider{
		Schema: map[string]*schema.Schema{"folder": {Type: schema.TypeString, Required: true}},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			return d.Get("folder"), nil
		},
		ResourcesMap: map[string]*schema.Resource{"files_file": {
			Schema: map[string]*schema.Schema{
				"name":  {Type: schema.TypeString, Required: true, ForceNew: true},
				"value": {Type: schema.TypeString, Required: true},
			},
			CreateContext: onFile(write), ReadContext: onFile(read), UpdateContext: onFile(write), DeleteContext: onFile(remove),
			Importer: &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
		}},
	}
	tfbridge.Main("files", "1.0.0", tfbridge.ProviderInfo{
		P: shimv2.NewProvider(provider), Name: "files", Version: "1.0.0", MetadataInfo: tfbridge.NewProviderMetadata(nil),
		Resources: map[string]*tfbridge.ResourceInfo{"files_file": {Tok: "files:index:File"}},
	}, []byte(`{"name": "files"}`))
}
