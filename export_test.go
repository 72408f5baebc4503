package okaygate

import "context"

// Sweep does now what a timer does every few seconds.
func (a *Agent) Sweep(ctx context.Context) { a.engine.Sweep(ctx) }
