//go:build unix

package cli

import (
	"math"
	"syscall"
)

// openFiles is how many the process may have. Go has raised it to just under the hard limit.
func openFiles() uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxUint64
	}
	return uint64(limit.Cur) //nolint:unconvert // it is signed on FreeBSD
}
