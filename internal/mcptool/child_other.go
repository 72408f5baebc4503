//go:build !unix

package mcptool

import (
	"os"
	"os/exec"
)

// There are no process groups here, so only the child itself is stopped.

func isolate(*exec.Cmd) {}

func killGroup(*os.Process) {}
