// Command demo runs one program with the stock getter and with read.Get, on Pulumi's
// real engine against a stand-in provider. It exits non-zero if an outcome differs.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

type getter func(ctx *pulumi.Context, id pulumi.StringOutput) (*standin.Thing, error)

func stock(ctx *pulumi.Context, id pulumi.StringOutput) (*standin.Thing, error) {
	return standin.GetThing(ctx, "live", standin.ID(id), nil)
}

func ours(ctx *pulumi.Context, id pulumi.StringOutput) (*standin.Thing, error) {
	return read.Get(ctx, standin.GetThing, "live", id)
}

func waiting(ctx *pulumi.Context, id pulumi.StringOutput) (*standin.Thing, error) {
	return read.Get(ctx, standin.GetThing, "cert", pulumi.Sprintf("%s-cert", id), read.Wait(time.Minute))
}

// program makes a thing, reads by an ID built from its name, and exports what it read.
func program(get getter) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		api, err := standin.NewThing(ctx, "api", &standin.ThingArgs{Value: pulumi.String("10.0.0.7")})
		if err != nil {
			return err
		}
		live, err := get(ctx, api.Name)
		if err != nil {
			return err
		}
		ctx.Export("value", live.Value)
		return nil
	}
}

type demo struct{ differs bool }

func (*demo) show(title string, r *inproc.Result) *inproc.Result {
	fmt.Printf("\n=== %s\n\n", title)
	r.Print(os.Stdout, false)
	return r
}

func (d *demo) expect(outcome string, held bool) {
	if held {
		fmt.Println("as expected:", outcome)
		return
	}
	fmt.Println("NOT AS EXPECTED:", outcome)
	d.differs = true
}

func gives(r *inproc.Result, value string) bool {
	v := r.Output("value")
	return r.Err == nil && r.Broken == nil && v.IsString() && v.AsString() == value
}

func (d *demo) inherit() {
	stack := inproc.New(standin.NewCloud().Loader())
	r := d.show(`pulumi preview, with standin.GetThing(ctx, "live", id, nil)`, stack.Preview(program(stock)))
	d.expect("the stock preview fails", r.Err != nil && strings.Contains(r.Log(), "does not exist"))

	r = d.show(`pulumi preview, with read.Get(ctx, standin.GetThing, "live", id)`, stack.Preview(program(ours)))
	d.expect("the read is deferred, and says why",
		r.Err == nil && r.Output("value").IsComputed() && strings.Contains(r.Log(), `is deferred: it follows "api"`))

	r = d.show("pulumi up", stack.Up(program(ours)))
	d.expect("the up reads the object", gives(r, "10.0.0.7"))

	live := stack.Resources()["live"]
	fmt.Printf("\n=== pulumi stack export\n\n%s\n  dependencies: %s\n\n", live.URN, live.Dependencies)
	d.expect("state holds the edge live -> api", slices.Equal(stack.Edges("live"), []string{"api"}))

	r = d.show("pulumi preview, again", stack.Preview(program(ours)))
	d.expect("no changes and no unknowns", gives(r, "10.0.0.7") && len(r.Summary()) == 0)
}

func (d *demo) wait() {
	cloud := standin.NewCloud()
	cloud.AfterWrite = func(o standin.Object) {
		time.AfterFunc(2*time.Second, func() { cloud.Put(standin.Object{Name: o.Name + "-cert", Value: "issued"}) })
	}
	stack := inproc.New(cloud.Loader())
	r := d.show("pulumi up, with read.Wait on an object that a controller makes 2 s later", stack.Up(program(waiting)))
	d.expect("the up waits, shows a status line and gets the value", gives(r, "issued") && len(r.Statuses()) > 0)

	r = d.show("pulumi preview, again", stack.Preview(program(waiting)))
	d.expect("no changes and no unknowns", gives(r, "issued") && len(r.Summary()) == 0)
}

func main() {
	var d demo
	d.inherit()
	d.wait()
	if d.differs {
		os.Exit(1)
	}
}
