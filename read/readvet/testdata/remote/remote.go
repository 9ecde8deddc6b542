// Package remote has the shape of a command that runs on another host.
package remote

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

type Command struct{ pulumi.CustomResourceState }

type CommandArgs struct{ Create pulumi.StringInput }

func NewCommand(ctx *pulumi.Context, name string, args *CommandArgs, opts ...pulumi.ResourceOption) (*Command, error) {
	var c Command
	return &c, ctx.RegisterResource("command:remote:Command", name, pulumi.Map{"create": args.Create}, &c, opts...)
}
