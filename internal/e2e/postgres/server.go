// Package postgres runs a real PostgreSQL on loopback, and has an SDK for its Terraform provider behind Pulumi's bridge.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/readafter/readafter/internal/e2e/process"
)

// Admin is the superuser.
const Admin = "admin"

// nobody is the account that runs the server when the tests run as root, which PostgreSQL refuses.
const nobody = 65534

// Server is a running PostgreSQL.
type Server struct {
	Port, Password string

	dir     string
	process *process.Process
}

// Start starts a server, in a folder of its own.
func Start() (s *Server, err error) {
	s = &Server{Password: rand.Text()}
	if s.dir, err = os.MkdirTemp("", "readafter-postgres-"); err != nil {
		return nil, err
	}
	if err := s.start(); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) start() error {
	ports, err := process.FreePorts(1)
	if err != nil {
		return err
	}
	s.Port = ports[0]
	password := filepath.Join(s.dir, "password")
	if err := os.WriteFile(password, []byte(s.Password), 0o600); err != nil {
		return err
	}
	// The other account may be unable to follow a link to the programs.
	path, err := exec.LookPath("postgres")
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return err
	}
	var account *syscall.Credential
	if os.Geteuid() == 0 {
		account = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := errors.Join(os.Chown(s.dir, nobody, nobody), os.Chown(password, nobody, nobody)); err != nil {
			return err
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(context.Background(), filepath.Join(filepath.Dir(path), name), args...)
		cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: account}
		return cmd
	}
	out, err := command("initdb", "--pgdata=data", "--username="+Admin, "--pwfile=password", "--auth=scram-sha-256", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	s.process, err = process.Start(s.dir, command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.Port, "-k", "", "-F"))
	for deadline := time.Now().Add(time.Minute); err == nil && s.Exec("SELECT 1") != nil; time.Sleep(100 * time.Millisecond) {
		if s.process.HasExited() || time.Now().After(deadline) {
			return fmt.Errorf("PostgreSQL did not become ready; its log ends:\n%s", s.process.LogTail())
		}
	}
	return err
}

// Exec runs a statement as Admin.
func (s *Server) Exec(statement string) error {
	cmd := exec.CommandContext(context.Background(), "psql", "--no-psqlrc", "--host=127.0.0.1", "--port="+s.Port, "--username="+Admin,
		"--dbname=postgres", "--command="+statement)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+s.Password)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", statement, err, out)
	}
	return nil
}

// Stop ends the server and its workers, and removes its files.
func (s *Server) Stop() {
	if s.process != nil {
		s.process.Stop(syscall.SIGQUIT)
	}
	_ = os.RemoveAll(s.dir)
}
