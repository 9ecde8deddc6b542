package kube

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// SecretValue returns one key of a Secret's Data, decoded, as a secret.
// If the key is not there, the error lists those that are.
func SecretValue(data pulumi.StringMapInput, key string) pulumi.StringOutput {
	return secretValue("kube.SecretValue", key, data)
}

// SecretValueOr is [SecretValue], but gives fallback, as a secret, if the key is not there.
func SecretValueOr(data pulumi.StringMapInput, key string, fallback pulumi.StringInput) pulumi.StringOutput {
	return secretValue("kube.SecretValueOr", key, data, fallback)
}

// secretValue takes the data and perhaps a fallback.
func secretValue(caller, key string, inputs ...pulumi.Input) pulumi.StringOutput {
	outputs := make([]pulumi.Output, len(inputs))
	for i, in := range inputs {
		var err error
		if outputs[i], err = sdk.ToOutput(in); err != nil {
			return sdk.Rejected[pulumi.StringOutput](fmt.Errorf("%s %s: %w", caller, redact.Quote(key), err))
		}
	}
	return sdk.Go[pulumi.StringOutput](outputs, func() (sdk.Value, error) {
		v, err := sdk.Await(context.Background(), outputs[0])
		var fallback sdk.Value
		if len(outputs) > 1 && err == nil {
			fallback, err = sdk.Await(context.Background(), outputs[1])
		}
		if v.Secret, v.Deps = true, append(v.Deps, fallback.Deps...); err != nil || !v.Known {
			return v, err
		}
		entries, _ := v.V.(map[string]string)
		encoded, ok := entries[key]
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		switch v.V = string(decoded); {
		case !ok && len(outputs) > 1:
			v.V, v.Known = fallback.V, fallback.Known
		case !ok:
			return v, fmt.Errorf("%s: the Secret has no key %s; it has %s\n"+
				"  if a controller adds the key later, wait for it with kube.Until",
				caller, redact.Quote(key), redact.List(slices.Collect(maps.Keys(entries))))
		case err != nil:
			return v, fmt.Errorf("%s: the value of %s is not base64: pass a Secret's Data, not its StringData", caller, redact.Quote(key))
		}
		return v, nil
	})
}
