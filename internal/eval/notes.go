package eval

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
)

// A Line is one line of a trial's transcript.
type Line struct {
	From string `json:"from"`
	Text string `json:"text"`
}

// notes gather what the agent's goroutines have to tell a trial.
type notes struct {
	mu       sync.Mutex
	lines    []Line
	failures []Failure
	err      error // why the trial shows nothing, either way
}

func (n *notes) add(from, format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, Line{from, fmt.Sprintf(format, args...)})
}

// fail records a failure of the step in hand.
func (n *notes) fail(f Failure) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failures = append(n.failures, f)
}

func (n *notes) abort(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.err = err
}

func (n *notes) take() (lines []Line, failures []Failure, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	lines, failures, n.lines, n.failures = n.lines, n.failures, nil, nil
	return lines, failures, n.err
}

// logger puts the agent's warnings and errors in the transcript.
func (n *notes) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(n, &slog.HandlerOptions{
		Level: slog.LevelWarn,
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey || a.Key == slog.LevelKey || a.Key == "id" || a.Key == "conversation" {
				return slog.Attr{}
			}
			return a
		},
	}))
}

func (n *notes) Write(line []byte) (int, error) {
	n.add("log", "%s", strings.TrimSpace(string(line)))
	return len(line), nil
}
