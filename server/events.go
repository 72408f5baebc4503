package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/okaygate/okaygate"
)

const (
	eventsType = "text/event-stream"

	// heartbeat lets a client wait for two, and still notice a lost connection within 20 seconds.
	heartbeat = 8 * time.Second
)

type eventsInput struct {
	ID    string `path:"id"`
	After int64  `header:"Last-Event-ID" minimum:"0" doc:"Leave out the events up to this one. You can use a conversation's last_event."`
}

func (h *Handler) streamEvents(ctx context.Context, who okaygate.Person, in *eventsInput) (*huma.StreamResponse, error) {
	last, err := h.agent.LastEvent(ctx, who, in.ID)
	if err != nil {
		return nil, err
	}
	if in.After > last { // the stream would silently skip events
		return nil, newProblem(http.StatusUnprocessableEntity,
			"Last-Event-ID is %d, but this conversation's last event is %d; leave it out to read from the start", in.After, last)
	}
	return rawResponse(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", eventsType)
		w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
		w.WriteHeader(http.StatusOK)
		if r.Method == http.MethodHead {
			return
		}
		ctx, done := h.extendTimeouts(ctx)
		defer done()
		if err := h.stream(ctx, exchangeOf(ctx), in.ID, in.After); !errors.Is(err, errClientGone) && ctx.Err() == nil {
			_ = h.toProblem(ctx, err) // it is too late to send the error, but an internal error is logged
		}
	}), nil
}

var errClientGone = errors.New("the client has disconnected, or stopped reading")

// stream writes a conversation's events, and returns why it stopped.
func (h *Handler) stream(ctx context.Context, x *exchange, id string, after int64) error {
	ctx, stop := context.WithCancelCause(ctx)
	out := &eventWriter{stop: stop, write: func(text []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return flush(x, text)
	}}
	defer out.close()

	out.send(nil)
	for event, err := range h.agent.Events(ctx, x.session.who.(okaygate.Person), id, after) {
		var text []byte
		if err == nil {
			text, err = frameOf(event)
		}
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		replaying := x.claim.reply
		if refusal := x.claim.cover(text); refusal != nil { // live text was not read from the store, so nothing has counted it
			return refusal
		}
		out.send(text)
		x.claim.Hold(replaying)
	}
	return nil
}

// An eventWriter writes frames, and a heartbeat when there has been no frame for a while. The
// heartbeat comes from a timer, because a second goroutine would be a large part of a stream's
// memory.
type eventWriter struct {
	write func([]byte) error // fails once stop has been called
	stop  func(cause error)

	mu    sync.Mutex
	timer *time.Timer
}

func (o *eventWriter) send(text []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer func() {
		if v := recover(); v != nil { // net/http does not recover panics in the timer's goroutine
			o.stop(panicError(v))
		}
	}()
	if o.timer == nil {
		o.timer = time.AfterFunc(heartbeat, func() { o.send([]byte(": heartbeat\n\n")) })
	}
	o.timer.Stop() // a slow write may outlast it
	if err := o.write(text); err != nil {
		o.stop(err)
		return
	}
	o.timer.Reset(heartbeat)
}

// close waits for a heartbeat that is being written, since the handler is about to return.
func (o *eventWriter) close() {
	o.stop(nil)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timer.Stop()
}

// flush writes text, and gives the client writeTimeout to receive it. There is no deadline between
// writes, because over HTTP/2 a deadline would end a stream that is only idle.
func flush(x *exchange, text []byte) error {
	x.setWriteDeadline(time.Now().Add(writeTimeout))
	defer x.setWriteDeadline(time.Time{})
	if _, err := x.Write(text); err != nil {
		return errClientGone
	}
	switch err := http.NewResponseController(x).Flush(); {
	case errors.Is(err, http.ErrNotSupported):
		return errors.New("events can't be flushed; give the ResponseWriter of each middleware an Unwrap method")
	case err != nil:
		return errClientGone
	}
	return nil
}

// These types hold the data of the events that have no type in package okaygate.
type (
	stateEvent struct {
		State okaygate.ConversationState `json:"state"`
	}
	deltaEvent struct {
		Message string `json:"message"`
		Text    string `json:"text"`
	}
	retractEvent struct {
		Message string `json:"message"`
	}
	progressEvent struct {
		Tool string `json:"tool"`
	}
)

var eventTypes = []okaygate.EventType{
	okaygate.EventAction, okaygate.EventDelta, okaygate.EventMessage, okaygate.EventProgress, okaygate.EventResult, okaygate.EventRetract, okaygate.EventState,
}

// eventData returns the data of an event, for streams and for OpenAPI.
func eventData(e okaygate.Event) any {
	switch e.Type {
	case okaygate.EventMessage:
		return e.Message
	case okaygate.EventAction:
		return e.Action
	case okaygate.EventState:
		return stateEvent{e.State}
	case okaygate.EventResult:
		return e.Result
	case okaygate.EventDelta:
		return deltaEvent{e.MessageID, e.Text}
	case okaygate.EventRetract:
		return retractEvent{e.MessageID}
	case okaygate.EventProgress:
		return progressEvent{e.Tool}
	}
	return nil
}

func frameOf(e okaygate.Event) ([]byte, error) {
	var text bytes.Buffer
	if e.ID != 0 {
		fmt.Fprintf(&text, "id: %d\n", e.ID)
	}
	fmt.Fprintf(&text, "event: %s\ndata: ", e.Type)
	err := encodeJSON(&text, eventData(e))
	text.WriteByte('\n')
	return text.Bytes(), err
}
