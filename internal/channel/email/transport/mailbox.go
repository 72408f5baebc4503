package transport

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"
)

// A Mailbox is one IMAP folder.
type Mailbox struct {
	endpoint endpoint
	folder   string

	timeout time.Duration // for the server's answer to a command
	backoff time.Duration // the first wait after a failure
	giveUp  time.Duration // how long a mail may fail before it counts as withheld
}

const (
	maxBackoff    = 5 * time.Minute
	handleTimeout = 2 * time.Minute
)

// A Message is a mail from a [Mailbox].
type Message struct {
	Raw        []byte
	HeaderOnly bool // the mail is larger than MaxSize or Withheld, so Raw has only its header, up to 256 KiB
	Withheld   bool // the server has kept failing to give the whole mail
	Size       int64
	Arrived    time.Time
	Seen       bool // it is marked as read, by us or by a person
	// Fresh says that it has come since this node's last look at the folder, and is not dated in the future.
	Fresh bool
	// MaybeBack says that it is Seen, and no newer than a mail that has been tried. So it may have been handed
	// over before a person moved it out and back, or the server renumbered the folder. It may also just have been slow.
	MaybeBack bool
	// CameBack says that it is also too old to have been slow.
	CameBack bool
	// FailingSince is the time of the first failed try, or zero. A mail is tried for as long as it is
	// in the folder, so use this to give it to staff in the end.
	FailingSince time.Time
}

// EarliestArrival returns the earliest time, by our own clock, at which the mail may have been handed over before.
// One that is marked as read and is not Fresh probably was, so for that it allows for a server whose clock is ahead.
func (m Message) EarliestArrival() time.Time {
	if m.Seen && !m.Fresh && !m.Arrived.IsZero() {
		return m.Arrived.Add(-clockMargin)
	}
	return m.Arrived
}

// A Watch says what [Mailbox.Watch] does with new mail.
type Watch struct {
	// Handle gets one mail at a time, oldest first, and has two minutes for it. It must return nil
	// only once the mail is stored or deliberately ignored; the mail is then marked as read.
	//
	// Any error means "later": the mail is tried again after a wait that grows from two seconds to
	// five minutes, also across restarts, and newer mail goes on meanwhile.
	//
	// A mail can come twice, even at the same moment on two nodes, so Handle must detect duplicates.
	Handle  func(context.Context, Message) error
	Cursors CursorStore
	MaxSize int64 // bytes; it is required

	// Poll is the longest time between two looks at the folder, with or without IDLE. Each look also
	// tests the connection. The default is 30 seconds.
	Poll time.Duration
	// Report, if set, gets nil after each complete look, and the error after a failed connection.
	Report func(error)
	Logger *slog.Logger // nil means no log
}

// NewMailbox checks the account's settings. It does not connect.
func NewMailbox(a Account) (*Mailbox, error) {
	e, err := newEndpoint(a, "imap")
	if err != nil {
		return nil, err
	}
	if a.Username == "" {
		return nil, errors.New("IMAP needs a username, and a password or a credential")
	}
	m := &Mailbox{endpoint: e, folder: e.path, timeout: time.Minute, backoff: 2 * time.Second, giveUp: 15 * time.Minute}
	if m.folder == "" || strings.EqualFold(m.folder, "INBOX") {
		m.folder = "INBOX"
	}
	return m, nil
}

// Check connects, logs in and opens the folder. It reads no mail.
func (m *Mailbox) Check(ctx context.Context) error {
	return m.withSession(ctx, func(s *session) error {
		_, _, err := s.open(m.folder)
		return err
	})
}

// Watch hands over new mail until ctx ends, and reconnects after any failure. Several nodes may
// watch one mailbox.
//
// Mail that is in the folder at the first successful connection is skipped. So is mail from more than
// a day before then that is moved in later. Another username or folder counts as a first start. If
// the server renumbers the folder, or the host changes, Watch goes by the time of arrival, and hands
// over the last hour of finished mail again.
func (m *Mailbox) Watch(ctx context.Context, config Watch) {
	if config.Handle == nil || config.Cursors == nil || config.MaxSize <= 0 {
		panic("transport: a Watch needs Handle, Cursors and MaxSize")
	}
	config.Poll = cmp.Or(config.Poll, 30*time.Second)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Report == nil {
		config.Report = func(error) {}
	}
	w := &watcher{Watch: config, mailbox: m, retries: map[uint32]retry{}}
	for failures := 0; ; failures++ {
		err := m.withSession(ctx, func(s *session) error {
			for {
				if err := w.look(ctx, s); err != nil {
					return err
				}
				w.Report(nil)
				if err := s.wait(w.untilNextLook()); err != nil {
					return err
				}
				failures = 0
			}
		})
		if ctx.Err() != nil {
			return
		}
		delay := m.delay(failures)
		w.Logger.WarnContext(ctx, "cannot read the mailbox", "error", err, "retry_in", delay)
		w.Report(err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

// delay doubles with each failure. It varies a little, so that nodes do not act in step.
func (m *Mailbox) delay(failures int) time.Duration {
	d := min(m.backoff<<min(failures, 20), maxBackoff)
	return d - rand.N(d/4+1)
}
