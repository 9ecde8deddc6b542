//go:build !linux

package process

import "os/exec"

// dieWithParent has no means here: after a panic in the tests, the servers stay.
func dieWithParent(*exec.Cmd) {}
