package chatwoot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/channels"
)

const (
	maxEventBytes = 4 << 20

	// answerTime is within Chatwoot's five seconds, after which it would not try again.
	answerTime = 4500 * time.Millisecond
)

// routeData is what sending needs to know from the events.
type routeData struct {
	Buttons bool `json:"buttons"`
}

// A receiver takes Chatwoot's events. Chatwoot makes three tries if it gets a 500. After those,
// or any other failure, it gives the conversation to its staff, so no message goes unseen.
type receiver struct {
	*Bot
	engine *channels.Service
}

func (r receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	ctx, cancel := context.WithTimeout(req.Context(), answerTime)
	defer cancel()
	refuse := func(status int, err error) {
		r.engine.Log.Warn("a request to /chatwoot/events was refused", "error", err)
		http.Error(w, err.Error(), status)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxEventBytes))
	if err != nil {
		refuse(http.StatusRequestEntityTooLarge, fmt.Errorf("the body was cut short, or has more than %d MiB", maxEventBytes>>20))
		return
	}
	if err := checkSignature(r.secret, req.Header, body, time.Now()); err != nil {
		refuse(http.StatusUnauthorized, err)
		return
	}
	e, err := parseEvent(body)
	if err != nil {
		refuse(http.StatusBadRequest, fmt.Errorf("the event can't be read: %w", err))
		return
	}
	if e == nil {
		return
	}
	if err := within(ctx, func() error { return r.handle(ctx, e) }); err != nil {
		r.engine.Log.Error("an event from Chatwoot was not stored", "event", e.name, "external_id", e.address.String(), "error", err)
		http.Error(w, "the event was not stored; send it again", http.StatusInternalServerError)
	}
}

// within returns the error of f, or that of ctx if ctx ends first. Then f goes on, and may still succeed.
// It is for work that can't always be stopped at once, such as a SQLite write or the decoding of a picture.
func within(ctx context.Context, f func() error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil { // net/http recovers only its own goroutine
				done <- fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
			}
		}()
		done <- f()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// handle first reports the status that the event shows, so a lost event is made up for by the next.
func (r receiver) handle(ctx context.Context, e *event) error {
	c := e.conversation
	report := channels.Report{Channel: identity.Chatwoot, ExternalID: e.address.String(), Customer: c.customer(), Desk: c.desk(), At: c.updated()}
	steppedIn := e.isFromStaff() && c.Status == statusPending
	if steppedIn {
		report.Desk = record.DeskStaff
	}
	if err := r.engine.Report(ctx, report); err != nil {
		return err
	}
	switch {
	case steppedIn: // Chatwoot leaves it pending, and staff would then have no way to hand it back
		return r.api.open(ctx, e.address)
	case e.isFromContact() && e.message.Input.value.Email.Automatic:
		return r.receiveAutomatic(ctx, e)
	case e.isFromContact():
		return r.receive(ctx, e)
	case e.pressed() != "":
		return r.press(ctx, e)
	}
	return nil
}

// arrival has the Chatwoot conversation as its address, so each one has a guest of its own. In an email inbox the
// address is the contact, because the caps count by address, and a responder may start a new thread each time.
func (b *Bot) arrival(e *event) channels.Arrival {
	at, c := e.address.String(), e.conversation
	a := channels.Arrival{Channel: identity.Chatwoot, ID: fmt.Sprint(e.message.ID), Address: at, ExternalID: at, Customer: c.customer()}
	if c.InboxType == emailInbox {
		a.Address, a.Caps = fmt.Sprintf("contact %d of account %d", c.Meta.Contact.ID, e.address.account), b.mailCaps
	}
	return a
}

// receiveAutomatic takes a mail that says that a program sent it, and answers nothing. One that
// starts a conversation may be from a contact form, so Chatwoot's staff get it.
func (r receiver) receiveAutomatic(ctx context.Context, e *event) error {
	known, _, err := r.engine.Find(ctx, r.arrival(e))
	if known != nil || err != nil || e.conversation.Status != statusPending {
		return err
	}
	return r.api.open(ctx, e.address)
}

func (r receiver) receive(ctx context.Context, e *event) (err error) {
	a, c := r.arrival(e), e.conversation
	if c.Status != statusPending {
		if awaited, err := r.engine.Awaited(ctx, a); !awaited || err != nil {
			return err
		}
	}
	a.Text, a.Language, a.ReportedAt = e.message.Content, c.Attributes.value.Language, c.updated()
	if a.Data, err = json.Marshal(routeData{Buttons: c.InboxType == widgetInbox}); err != nil {
		return err
	}
	if len(e.message.Attachments) > 0 {
		return r.receiveWithFiles(ctx, a, e.message.Attachments)
	}
	_, err = r.engine.Receive(ctx, a)
	return err
}

func (r receiver) press(ctx context.Context, e *event) error {
	a := r.arrival(e)
	b, signed := parseButton(e.pressed(), r.secret, e.address, a.Customer)
	if !signed || a.Customer == "" {
		r.engine.Log.Warn("a button in Chatwoot was ignored, because it was not made for that contact", "external_id", a.ExternalID)
		return nil
	}
	a.ID += " " + b.choice // the event comes again whenever the message changes, as when it is read
	err := r.engine.Press(ctx, a, actions.Choice{Action: b.action, Digest: b.digest, Approve: b.choice == confirm})
	if errors.Is(err, fault.ErrNotFound) { // it has been erased
		return nil
	}
	return err
}
