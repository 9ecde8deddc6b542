package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Resident is a process that outlasts the CLI's commands and runs the program of each, as a service on the Automation
// API does. Unlike [Inline], it has an environment of its own. The program at Path must call [Reside].
type Resident struct {
	Path string

	// These are set while the process runs.
	cmd      *exec.Cmd
	requests *json.Encoder
	replies  *json.Decoder
	stderr   bytes.Buffer
}

// Run is a [Program]. Its first call starts the process with env, and so does the next call after the process has died.
func (r *Resident) Run(ctx context.Context, info pulumi.RunInfo, env []string) error {
	if r.cmd == nil {
		if err := r.start(env); err != nil {
			return err
		}
	}
	process := r.cmd.Process
	spare := context.AfterFunc(ctx, func() { _ = process.Kill() })
	var failure string
	err := r.requests.Encode(info)
	if err == nil {
		err = r.replies.Decode(&failure)
	}
	if killed := !spare(); killed || err != nil {
		r.Stop()
		return fmt.Errorf("the program's process ended: %w: %s", errors.Join(ctx.Err(), err), &r.stderr)
	}
	if failure != "" {
		return errors.New(failure)
	}
	return nil
}

func (r *Resident) start(env []string) error {
	cmd := exec.CommandContext(context.Background(), r.Path)
	r.stderr.Reset()
	cmd.Env, cmd.Stderr = env, &r.stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cmd, r.requests, r.replies = cmd, json.NewEncoder(requests), json.NewDecoder(replies)
	return nil
}

// Stop ends the process, if there is one.
func (r *Resident) Stop() {
	if r.cmd != nil {
		_ = r.cmd.Process.Kill() // It may have ended by itself.
		_ = r.cmd.Wait()
		r.cmd = nil
	}
}

// Reside is the main function of a [Resident]. It runs body for each request, until its standard input ends.
func Reside(body pulumi.RunFunc) error {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var info pulumi.RunInfo
		if err := requests.Decode(&info); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		failure := ""
		if err := Inline(body)(context.Background(), info, nil); err != nil {
			failure = err.Error()
		}
		if err := replies.Encode(failure); err != nil {
			return err
		}
	}
}
