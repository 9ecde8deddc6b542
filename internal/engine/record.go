package engine

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

// Record is what this run has made of a resource so far.
type Record struct {
	// Found is false if the engine has not finished with the resource, or has skipped it because a dependency failed.
	Found     bool
	Component bool
	// ID is "" for a component, and for a resource that does not exist yet.
	ID string
	// Provider is "" for a component and for a provider.
	Provider resource.URN
	// ProviderID is the ID of that provider.
	ProviderID string
	Outputs    resource.PropertyMap
}

// Describe returns the record of a resource whose registration has ended. The engine is asked once for each.
func (e *Engine) Describe(urn resource.URN) (Record, error) {
	return e.records.Get(urn, func() (Record, error) { return e.DescribeNow(urn) })
}

// DescribeNow asks the engine again, so it also serves for a resource that may not be registered yet.
func (e *Engine) DescribeNow(urn resource.URN) (Record, error) {
	reply, err := e.ask(question{
		function: "pulumi:pulumi:getResource", argument: "urn", value: string(urn), echo: "urn", miss: "unknown resource " + string(urn),
	})
	var decoded structpb.Struct
	if err == nil {
		err = proto.Unmarshal(reply, &decoded)
	}
	if err != nil {
		return Record{}, fmt.Errorf("cannot ask the engine about %s: %w", urn, err)
	}
	if reply == nil {
		return Record{}, nil
	}
	fields := decoded.GetFields()
	record := Record{Found: true, ID: fields["id"].GetStringValue()}
	if record.ID == UnknownID {
		record.ID = ""
	}
	// A reference to a provider is its URN, "::", and its ID.
	reference := fields["provider"].GetStringValue()
	record.Provider = resource.URN(reference[:max(0, strings.LastIndex(reference, "::"))])
	record.ProviderID = strings.TrimPrefix(reference, string(record.Provider)+"::")
	record.Component = reference == "" && !strings.HasPrefix(string(urn.Type()), "pulumi:providers:")
	record.Outputs, err = properties(fields["state"].GetStructValue())
	return record, err
}

// IsComplete reports whether every custom resource under a component has an ID.
func (e *Engine) IsComplete(component resource.URN) (bool, error) {
	return e.complete.Get(component, func() (bool, error) {
		canHoldBack, err := e.canHoldBackInvokes()
		if err != nil {
			return false, err
		}
		if canHoldBack {
			heldBack, err := e.holdsBackInvoke(string(component))
			return !heldBack, err
		}
		// An older engine cannot look under a component, whose outputs are then the only sign.
		record, err := e.Describe(component)
		return !record.Outputs.ContainsUnknowns(), err
	})
}

// EnsureBuiltinProvider adds the built-in provider to this run. A caller that asks questions
// in some runs only calls this in all of them, so that a saved plan holds.
func (e *Engine) EnsureBuiltinProvider() error {
	_, err := e.builtinProvider.Get(func() (struct{}, error) {
		canHoldBack, err := e.canHoldBackInvokes()
		if canHoldBack {
			_, err = e.holdsBackInvoke()
		} else if err == nil {
			_, err = e.DescribeNow(e.URN("", "readafter:index:Nothing", "nothing"))
		}
		return struct{}{}, err
	})
	return err
}

func (e *Engine) canHoldBackInvokes() (bool, error) {
	return e.has(pulumirpc.ResourceMonitorFeature_RESOURCE_MONITOR_FEATURE_INVOKE_DEPENDS_ON)
}

// holdsBackInvoke reports whether the engine answers "unknown" to an invoke with these dependencies,
// as it does while a custom resource under one of them has no ID. The function that is invoked
// does not exist, so an invoke that is let through fails, whichever provider a transform sends it to.
func (e *Engine) holdsBackInvoke(dependsOn ...string) (bool, error) {
	monitor, err := e.monitor()
	if err != nil {
		return false, err
	}
	reply, err := monitor.Invoke(e.ctx, &pulumirpc.ResourceInvokeRequest{Tok: "pulumi:pulumi:readafterGate", DependsOn: dependsOn})
	return reply.GetUnknown(), unreachable(err)
}
