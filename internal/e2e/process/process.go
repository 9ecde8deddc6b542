// Package process runs the servers that tests need.
package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// Process is a server that logs to a file.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start starts cmd in dir, where its log goes too.
func Start(dir string, cmd *exec.Cmd) (*Process, error) {
	log, err := os.Create(filepath.Join(dir, filepath.Base(cmd.Path)+".log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()
	}()
	return p, nil
}

// HasExited never blocks.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Stop sends a signal, and waits for the end.
func (p *Process) Stop(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal)
	<-p.exited
}

// LogTail is the end of its log.
func (p *Process) LogTail() []byte {
	log, _ := os.ReadFile(p.log)
	return log[max(0, len(log)-4000):]
}

// FreePorts chooses below the range that the kernel hands out, so that no other socket
// is given one of them before its server listens, or while it restarts.
func FreePorts(n int) ([]string, error) {
	const first, count = 20_000, 10_000
	var ports []string
	for _, i := range rand.Perm(count) {
		port := strconv.Itoa(first + i)
		l, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		_ = l.Close()
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("cannot listen on %d loopback ports from %d to %d", n, first, first+count-1)
}
