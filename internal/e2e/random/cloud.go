package random

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"

	"github.com/readafter/readafter/internal/e2e/standin"
)

const (
	// outside is the object that is always there, with another value in each region.
	outside    = "outside"
	region     = "eu"
	copySuffix = "-copy"
	password   = "hunter2"
	// writeRefused is the error of a write that a step makes fail.
	writeRefused = "quota exceeded"
)

// cloud has a controller that copies each object.
type cloud struct {
	*standin.Cloud

	mu sync.Mutex // owns the rest, during a run
	// due are the late copies, which appear once a read has missed them.
	due map[string][]standin.Object
	// makers are the objects that have been written, by region and name. births counts their lives.
	makers            map[string]standin.Object
	births, rotations int
	firstsGone        bool
	// misleads is that of the step.
	misleads string
}

func newCloud() *cloud {
	c := &cloud{Cloud: standin.NewCloud(), due: map[string][]standin.Object{}, makers: map[string]standin.Object{}}
	for _, r := range []string{"", region} {
		c.noteMaker(c.Put(standin.Object{Region: r, Name: outside, Value: "constant " + r, Token: password}))
	}
	c.BeforeRead = func(name string) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.Reads(name) > 1 {
			for _, o := range c.due[name] {
				c.Put(o)
			}
			delete(c.due, name)
		}
		if c.misleads != "" && slices.Contains(c.Names(), name) {
			return errors.New(c.misleads)
		}
		return nil
	}
	return c
}

// prepare sets the cloud up for a step. A stock getter cannot wait or keep, so for it nothing is late or vanishes.
func (c *cloud) prepare(s Step, style Style) {
	waits := style.ours()
	c.rotations++
	c.setFirsts(!s.Vanish || !style.ours())
	for _, name := range s.Loses {
		c.Remove(standin.Object{Region: s.Program.region(s.Program.node(name)), Name: name})
	}
	c.Planning, c.Miss, c.GuessesIDs, c.HidesUIDs = s.Planning, s.Miss, s.GuessesIDs, s.HidesUIDs
	owner := func(o standin.Object) string {
		name, _, _ := strings.Cut(o.Name, "-")
		return name
	}
	c.BeforeWrite = func(o standin.Object) error {
		if slices.Contains(s.Fails, owner(o)) {
			return errors.New(writeRefused)
		}
		return nil
	}
	c.AfterWrite = func(o standin.Object) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.noteMaker(o)
		made := standin.Object{Region: o.Region, Name: o.Name + copySuffix, Value: "copy of " + o.Value, Token: o.Token}
		// The provider does not know that this label is secret, and no resource manages the copy.
		made.Labels = map[string]string{"login": o.Token}
		if _, exists := c.Peek(o.Region, made.Name); !exists && waits && s.Program.node(owner(o)).Late {
			c.due[made.Name] = append(c.due[made.Name], made)
			return
		}
		c.Put(made)
	}
}

const remoteType = "remote:index:Maker"

type remote struct {
	pulumi.ResourceState
	// Result is the name of its first child, or of the object that is always there.
	Result pulumi.StringOutput `pulumi:"result"`
}

func construct(ctx *pulumi.Context, token, name string, inputs provider.ConstructInputs, opt pulumi.ResourceOption,
) (*provider.ConstructResult, error) {
	var in struct {
		Names []string `pulumi:"names"`
		Value int      `pulumi:"value"`
	}
	c := &remote{Result: pulumi.String(outside).ToStringOutput()}
	if err := errors.Join(inputs.CopyTo(&in), ctx.RegisterComponentResource(token, name, &c.ResourceState, opt)); err != nil {
		return nil, err
	}
	for i, child := range in.Names {
		made, err := standin.NewThing(ctx, child, &standin.ThingArgs{Value: pulumi.String(fmt.Sprint(child, ":", in.Value))}, pulumi.Parent(&c.ResourceState))
		if err != nil {
			return nil, err
		}
		if i == 0 {
			c.Result = made.Name
		}
	}
	return provider.NewConstructResult(c)
}
