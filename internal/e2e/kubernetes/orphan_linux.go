package kubernetes

import (
	"os/exec"
	"syscall"
)

// dieWithParent ends cmd even if the tests panic or time out.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
