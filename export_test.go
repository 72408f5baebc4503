package okaygate

import "context"

// Sweep does now what River has done every few seconds.
func (a *Agent) Sweep(ctx context.Context) { a.engine.Sweep(ctx) }
