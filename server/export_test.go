package server

import "time"

// Hurry shortens the time between heartbeats, and that given to a slow reader.
func (h *Handler) Hurry(heartbeat, patience time.Duration) {
	h.heartbeat, h.patience = heartbeat, patience
}
