// Package ports finds loopback ports for programs that can't be told to choose their own.
package ports

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// The ports are below the range that Linux, macOS and Windows use for port 0 and for outgoing connections.
// So nothing takes one by chance before its program starts, or while it restarts.
const first, count = 12_000, 20_000

var (
	start = rand.Int32N(count) // test binaries run side by side
	tried atomic.Int32
)

// Free returns a port on which nothing listens, and which this process has not been given before.
func Free() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(int(first + (start+tried.Add(1))%count))
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", fmt.Errorf("found no free port: %w", err)
}
