package k8s

import (
	"cmp"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/k8s/expr"
	"github.com/readafter/readafter/internal/option"
)

// demand is what the options ask of one producer.
type demand struct {
	// failures are the expressions of FailIf.
	failures []expr.Expr
	// mustBeHealthy is set by ProducedBy.
	mustBeHealthy bool
}

// FailIf is kube.FailIf.
func FailIf(r pulumi.Resource, text string) pulumi.ResourceOption {
	failure, err := expr.ParseFailure(text)
	return producerOption("kube.FailIf", r, demand{failures: []expr.Expr{failure}}, err)
}

// ProducedBy is kube.ProducedBy.
func ProducedBy(r pulumi.Resource) pulumi.ResourceOption {
	return producerOption("kube.ProducedBy", r, demand{mustBeHealthy: true}, nil)
}

func producerOption(name string, r pulumi.Resource, d demand, err error) pulumi.ResourceOption {
	if !isObject(r) && !isGroup(r) && !isRelease(r) {
		err = cmp.Or(err, errors.New("the producer is nil, or is neither a Kubernetes API object nor a ConfigFile, ConfigGroup, Chart or Release: "+
			"pass the resource that the controller reports on"))
	}
	return option.New(name, func(s *option.Settings) error {
		if err != nil {
			return err
		}
		s.Upstreams = append(s.Upstreams, r)
		extend(s, func(all *requirements) { all.name(r, d) })
		return nil
	})
}
