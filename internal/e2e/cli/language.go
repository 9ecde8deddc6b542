package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/encoding/protojson"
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
	return Process("", func(pulumi.RunInfo) []string { return []string{path} })
}

// Process runs a command line in a folder, with the run's description in its environment.
func Process(dir string, line func(pulumi.RunInfo) []string) Program {
	return func(ctx context.Context, info pulumi.RunInfo, env []string) error {
		config, err := json.Marshal(info.Config)
		if err != nil {
			return err
		}
		words := line(info)
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Env, env...)
		cmd.Env = append(cmd.Env,
			pulumi.EnvProject+"="+info.Project, pulumi.EnvStack+"="+info.Stack, pulumi.EnvConfig+"="+string(config),
			pulumi.EnvMonitor+"="+info.MonitorAddr, pulumi.EnvEngine+"="+info.EngineAddr,
			fmt.Sprintf("%s=%t", pulumi.EnvDryRun, info.DryRun), fmt.Sprintf("%s=%d", pulumi.EnvParallel, info.Parallel))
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

const packagesVariable = "READAFTER_TEST_PACKAGES"

// Requires returns an entry for a stack's Env. With it the engine is told of the SDKs that the program uses, as a real language plugin tells it.
func Requires(packages ...*pulumirpc.PackageDependency) string {
	return packagesVariable + "=" + protojson.MarshalOptions{}.Format(&pulumirpc.GetRequiredPackagesResponse{Packages: packages})
}

func (l *language) GetRequiredPackages(context.Context, *pulumirpc.GetRequiredPackagesRequest,
) (*pulumirpc.GetRequiredPackagesResponse, error) {
	var response pulumirpc.GetRequiredPackagesResponse
	for _, entry := range l.env {
		if text, ok := strings.CutPrefix(entry, packagesVariable+"="); ok {
			if err := protojson.Unmarshal([]byte(text), &response); err != nil {
				return nil, err
			}
		}
	}
	return &response, nil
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
