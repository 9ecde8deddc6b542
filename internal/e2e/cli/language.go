package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Program runs a Pulumi program with the CLI's environment. Its context ends when the CLI goes away.
type Program func(ctx context.Context, info pulumi.RunInfo, env []string) error

// Inline runs body in this process, as the Automation API does.
func Inline(body pulumi.RunFunc) Program {
	return func(ctx context.Context, info pulumi.RunInfo, _ []string) error {
		pctx, err := pulumi.NewContext(ctx, info)
		if err != nil {
			return err
		}
		defer func() { _ = pctx.Close() }()
		return pulumi.RunWithContext(pctx, body)
	}
}

// Binary runs a compiled program, as Pulumi's Go language plugin does.
func Binary(path string) Program {
	return func(ctx context.Context, info pulumi.RunInfo, env []string) error {
		config, err := json.Marshal(info.Config)
		if err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, path)
		cmd.Env = append(cmd.Env, env...)
		cmd.Env = append(cmd.Env,
			pulumi.EnvProject+"="+info.Project, pulumi.EnvStack+"="+info.Stack, pulumi.EnvConfig+"="+string(config),
			pulumi.EnvMonitor+"="+info.MonitorAddr, pulumi.EnvEngine+"="+info.EngineAddr,
			fmt.Sprintf("%s=%t", pulumi.EnvDryRun, info.DryRun))
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, bytes.TrimSpace(out))
		}
		return nil
	}
}

// language is what the CLI's --client flag connects to.
type language struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	program Program
	env     []string
}

func (*language) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (*language) GetRequiredPackages(context.Context, *pulumirpc.GetRequiredPackagesRequest,
) (*pulumirpc.GetRequiredPackagesResponse, error) {
	return &pulumirpc.GetRequiredPackagesResponse{}, nil
}

func (l *language) Run(ctx context.Context, req *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	var response pulumirpc.RunResponse
	err := l.program(ctx, pulumi.RunInfo{
		Project: req.GetProject(), Stack: req.GetStack(), Config: req.GetConfig(), Parallel: req.GetParallel(),
		DryRun: req.GetDryRun(), MonitorAddr: req.GetMonitorAddress(), EngineAddr: req.GetArgs()[0],
	}, l.env)
	if err != nil {
		response.Error = err.Error()
	}
	return &response, nil
}
