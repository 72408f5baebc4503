//go:build !unix

package cli

import "math"

func openFiles() uint64 { return math.MaxUint64 }
