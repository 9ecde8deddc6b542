package process

import (
	"cmp"
	"os/exec"
	"syscall"
)

// dieWithParent ends cmd even if the tests panic or time out.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
