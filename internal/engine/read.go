package engine

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// Read is a request to read an object of our own choosing, as a child of the stack.
type Read struct {
	Type, Name, ID string
	Provider       Provider
	State          resource.PropertyMap
	// SecretOutputs are stored encrypted.
	SecretOutputs []string
}

// RegisterRead makes a read, which an up stores as it does any other. If that fails, so does the run. The
// record is not Found if the engine skipped the read. The program's transformations do not run on it.
func (e *Engine) RegisterRead(r Read) (Record, error) {
	monitor, err := e.monitor()
	if err != nil {
		return Record{}, err
	}
	parent, err := e.orStack("")
	if err != nil {
		return Record{}, err
	}
	state, err := plugin.MarshalProperties(r.State, keepAll)
	if err != nil {
		return Record{}, err
	}
	reply, err := monitor.ReadResource(e.ctx, &pulumirpc.ReadResourceRequest{
		Type: r.Type, Name: r.Name, Id: r.ID, Parent: string(parent), Properties: state,
		Provider: r.Provider.Reference, Version: r.Provider.Version, PluginDownloadURL: r.Provider.DownloadURL, PackageRef: r.Provider.PackageRef,
		AdditionalSecretOutputs: r.SecretOutputs, AcceptSecrets: true, AcceptResources: true, AcceptsByteString: true,
	})
	if err != nil || reply.GetResult() != pulumirpc.Result_SUCCESS {
		return Record{}, withoutCode(err)
	}
	outputs, err := properties(reply.GetProperties())
	return Record{Found: true, ID: r.ID, Outputs: outputs}, err
}
