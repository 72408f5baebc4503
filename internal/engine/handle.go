package engine

// A Handle is embedded in the root package's Agent. It lets okaygate's own packages
// reach the engine behind one. It has no exported field or method.
type Handle struct{ e *Engine }

// Handle returns the engine's.
func (e *Engine) Handle() Handle { return Handle{e} }

func (h Handle) engine() *Engine { return h.e }

// Of returns an agent's engine.
func Of(agent interface{ engine() *Engine }) *Engine { return agent.engine() }
