package server

import (
	"bytes"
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

	// heartbeat is well within the minute after which proxies drop a quiet stream.
	heartbeat = 15 * time.Second
)

type eventsInput struct {
	ID    string `path:"id"`
	After int64  `header:"Last-Event-ID" minimum:"0" doc:"Leave out the events up to this one. A conversation's last_event will do."`
}

func (h *Handler) streamEvents(ctx context.Context, who okaygate.Person, in *eventsInput) (*huma.StreamResponse, error) {
	c, err := h.agent.Conversation(ctx, who, in.ID)
	if err != nil {
		return nil, err
	}
	if in.After > c.LastEvent { // the stream would skip events in silence
		return nil, newProblem(http.StatusUnprocessableEntity,
			"Last-Event-ID is %d, but this conversation's last event is %d; leave it out to read from the start", in.After, c.LastEvent)
	}
	return direct(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", eventsType)
		w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
		w.WriteHeader(http.StatusOK)
		if r.Method == http.MethodHead {
			return
		}
		ctx, done := h.linger(ctx)
		defer done()
		if err := h.stream(ctx, exchangeOf(ctx), in.ID, in.After); !errors.Is(err, errReaderGone) && ctx.Err() == nil {
			_ = h.explain(ctx, err) // too late to answer with, but a fault is logged
		}
	}), nil
}

var errReaderGone = errors.New("the reader has gone, or stopped reading")

// A frame is the text of one event, or the error that ends a stream.
type frame struct {
	text []byte
	err  error
}

// stream writes events and heartbeats, and returns why it stopped.
func (h *Handler) stream(ctx context.Context, x *exchange, id string, after int64) error {
	if err := flush(x, nil); err != nil {
		return err
	}
	var follower sync.WaitGroup
	defer follower.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	frames := make(chan frame)
	follower.Go(func() { h.follow(ctx, x.session.who, id, after, frames) })

	quiet := time.NewTimer(heartbeat)
	for ; ; quiet.Reset(heartbeat) {
		var next frame
		select {
		case next = <-frames:
		case <-quiet.C:
			next.text = []byte(": heartbeat\n\n")
		case <-ctx.Done():
		}
		if err := errors.Join(ctx.Err(), next.err); err != nil {
			return err
		}
		if err := h.recheck(ctx, x.session); err != nil {
			return err
		}
		if err := flush(x, next.text); err != nil {
			return err
		}
	}
}

// follow sends a conversation's events as frames, until ctx ends or one fails.
func (h *Handler) follow(ctx context.Context, who okaygate.Person, id string, after int64, frames chan<- frame) {
	send := func(f frame) bool {
		select {
		case frames <- f:
			return f.err == nil
		case <-ctx.Done():
			return false
		}
	}
	defer func() {
		if v := recover(); v != nil { // no server stands behind this goroutine
			send(frame{err: panicked(v)})
		}
	}()
	for event, err := range h.agent.Events(ctx, who, id, after) {
		next := frame{err: err}
		if err == nil {
			next = frameOf(event)
		}
		if !send(next) {
			return
		}
	}
}

// flush gives the reader a while to take text. Between writes there is no
// deadline, since over HTTP/2 one would end a stream that is only quiet.
func flush(x *exchange, text []byte) error {
	x.writeBy(time.Now().Add(patience))
	defer x.writeBy(time.Time{})
	if _, err := x.Write(text); err != nil {
		return errReaderGone
	}
	switch err := http.NewResponseController(x).Flush(); {
	case errors.Is(err, http.ErrNotSupported):
		return errors.New("events can't be flushed; give the ResponseWriter of each middleware an Unwrap method")
	case err != nil:
		return errReaderGone
	}
	return nil
}

// The data of those events that have no type in package okaygate.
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

// eventData gives the data of an event, for streams and for OpenAPI.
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

func frameOf(e okaygate.Event) frame {
	var text bytes.Buffer
	if e.ID != 0 {
		fmt.Fprintf(&text, "id: %d\n", e.ID)
	}
	fmt.Fprintf(&text, "event: %s\ndata: ", e.Type)
	err := encodeJSON(&text, eventData(e))
	text.WriteByte('\n')
	return frame{text.Bytes(), err}
}
