package channels

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// An Arrival is a message that a channel has received.
type Arrival struct {
	Channel string
	ID      string // the message's own; it is stored once for each Address

	Address  string // of the sender, and so of all replies
	Customer string // the ID that the channel has verified for this very message; empty for a guest

	// MaybeForged says that the channel checks addresses, and this one failed. Its ID then can't make
	// a later message that passes count as a repeat.
	MaybeForged bool

	// The message joins the first open conversation of the same sender that one of these leads to.
	ExternalID    string   // also given to a new conversation
	Conversations []string // okaygate's IDs, which anyone may claim
	Follows       []string // the IDs of the sender's earlier messages

	Text     string
	Original string // all that was received, for staff, if Text leaves some out
	Files    []turns.Enclosure
	Language string          // as an Accept-Language header gives it
	Data     json.RawMessage // becomes the conversation's [record.Route.Data]

	ReportedAt time.Time // from a helpdesk, as in a [Report]

	// ArrivedAt is the earliest time at which the message may have been received before, if the channel knows
	// one. If the store has been restored since, it may have forgotten the message, which then goes to staff.
	ArrivedAt time.Time
	// MaybeBack says that it shows signs of having been received before. Then it also
	// goes to staff if any message from about that time, or later, has been erased.
	MaybeBack bool

	ForStaff   messages.Text // why a person must take it, if the channel knows a reason
	Unanswered bool          // nothing may be sent back; it needs ForStaff
	Caps       Caps
}

// Caps limit how many messages are answered, so that two automatic responders can't keep each other
// going. Any more go to staff, unanswered. Zero is no cap, and a message with no caps does not count towards any.
type Caps struct {
	SenderHour, SenderWeek int

	// Hour is for all customers together, and again for all guests, so that strangers can't use up the customers'.
	Hour int
}

// MailCaps returns the caps for mail. If perHour is zero, it is 100.
func MailCaps(perHour int) Caps {
	return Caps{SenderHour: 10, SenderWeek: 50, Hour: cmp.Or(perHour, 100)}
}

// maxThreadIDs limits the IDs by which a message's conversation is looked for.
const maxThreadIDs = 20

// Sender returns the customer or the guest whom a message is from.
func (a Arrival) Sender() identity.Customer {
	from := identity.Customer{ID: a.Customer}
	if a.Customer == "" {
		from = identity.Guest(identity.GuestPrefix + hash(a.Channel, a.Address))
	}
	from.Channel = a.Channel
	return from
}

func (a Arrival) key(id string) string { return hash(a.Channel, a.Address, id) }

// forgedKey is the key of a message that is [Arrival.MaybeForged].
func (a Arrival) forgedKey(id string) string { return hash(a.Channel, a.Address, id, "forged") }

// Receive stores a message, unless it is stored already, and returns its conversation's ID. A message that is
// over a limit goes to staff. After an error nothing is stored, and it is worth trying again.
func (s *Service) Receive(ctx context.Context, a Arrival) (conversation string, err error) {
	if a.Customer != "" {
		if err := a.Sender().Validate(); err != nil { // another try would fail too, and hold up the messages behind this one
			s.Log.Warn("a channel found a customer whose ID can't be used, so the sender is a guest", "channel", a.Channel, "error", err)
			a.Customer = ""
		}
	}
	in, err := s.Turns.Prepare(ctx, a.Sender(), a.Text, a.Original, a.Files)
	if err != nil {
		return "", err
	}
	switch {
	case len(a.ForStaff) > 0:
		in.ForStaff, in.Unanswered = a.ForStaff, a.Unanswered
	case a.Customer == "" && !s.Turns.GuestTokens():
		in.ForStaff = messages.New(messages.SenderUnverified)
	}
	conversation, err = s.store(ctx, a, in)
	if errors.As(err, new(*fault.RateLimit)) || errors.Is(err, fault.ErrConflict) {
		in.ForStaff = messages.New(messages.LimitReached, "why", err)
		return s.store(ctx, a, in)
	}
	return conversation, err
}

func (s *Service) store(ctx context.Context, a Arrival, in turns.Incoming) (conversation string, err error) {
	from := a.Sender()
	err = s.DB.Update(ctx, from.ID, func(tx *txn.Tx) error {
		// A forger is another sender than the customer whose address they use, so they can't use up that customer's cap.
		row := store.Arrival{ID: a.key(a.ID), Sender: hash(a.Channel, a.Address, from.ID), AnsweredAs: a.Channel}
		if from.IsGuest() {
			row.AnsweredAs += " guests"
		}
		tx.LockArrival(row.ID)
		earlier, earlierErr := tx.ArrivedIn(row.ID)
		forged, err := tx.ArrivedIn(a.forgedKey(a.ID))
		if a.MaybeForged {
			row.ID, earlier = a.forgedKey(a.ID), append(earlier, forged...)
		}
		if err := cmp.Or(earlierErr, err); len(earlier) > 0 || err != nil {
			conversation = cmp.Or(earlier...)
			return err
		}
		c, findErr := find(tx.Tx, a)
		capped, err := a.Caps.reached(tx, row)
		if err := cmp.Or(findErr, err); err != nil {
			return err
		}
		if why, err := a.forgotten(tx); err != nil {
			return err
		} else if len(why) > 0 {
			in.ForStaff, in.Unanswered = messages.Join(why, a.ForStaff), true
		}
		if len(forged) > 0 { // both may be copies of one mail, which must not be answered twice
			in.ForStaff, in.Unanswered = messages.Join(messages.New(messages.MailIDTaken), in.ForStaff), true
		}
		if capped && !in.Unanswered {
			in.ForStaff, in.Unanswered = messages.Join(messages.New(messages.TooManyArrivals), a.ForStaff), true
		}
		o := turns.Opening{AcceptLanguage: a.Language, ExternalID: a.ExternalID, Route: &record.Route{Address: a.Address, ReportedAt: a.ReportedAt}}
		if c, err = s.Turns.Receive(tx, c, o, in); err != nil {
			return err
		}
		c.Route.Data, row.Conversation, conversation = a.Data, c.ID, c.ID
		if a.Caps == (Caps{}) || in.Unanswered || c.Human != nil && !c.Route.Unsent {
			row.AnsweredAs = ""
		}
		tx.AddArrival(row)
		return nil
	})
	return conversation, err
}

// forgotten says how the store may have lost a message that was answered before. It returns nil if it can't have.
func (a Arrival) forgotten(tx *txn.Tx) (messages.Text, error) {
	if a.ArrivedAt.IsZero() {
		return nil, nil
	}
	if restored, err := tx.RestoredSince(a.ArrivedAt); restored || err != nil {
		return messages.New(messages.RestoredArrival), err
	}
	if !a.MaybeBack {
		return nil, nil
	}
	if erased, err := tx.ErasedSince(a.ArrivedAt.Add(-day)); erased || err != nil { // the channel's clock may be ahead
		return messages.New(messages.MailCameBack), err
	}
	return nil, nil
}

func (caps Caps) reached(tx *txn.Tx, row store.Arrival) (reached bool, err error) {
	check := func(answered func(string, int, time.Time) (bool, error), by string, limit int, period time.Duration) {
		if limit > 0 && !reached && err == nil {
			reached, err = answered(by, limit, tx.Now.Add(-period))
		}
	}
	check(tx.SenderAnswered, row.Sender, caps.SenderHour, time.Hour)
	check(tx.SenderAnswered, row.Sender, caps.SenderWeek, 7*day)
	check(tx.GroupAnswered, row.AnsweredAs, caps.Hour, time.Hour)
	return reached, err
}

// find returns the conversation that a message joins, or nil if it starts one.
func find(tx *store.Tx, a Arrival) (*record.Conversation, error) {
	from, candidates := a.Sender(), slices.Clone(a.Conversations[:min(len(a.Conversations), maxThreadIDs)])
	if a.ExternalID != "" {
		found, err := tx.Conversations(store.Filter{Customer: from.ID, Channel: a.Channel, ExternalID: a.ExternalID, NotClosed: true, Newest: true, Limit: maxThreadIDs})
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			candidates = append(candidates, c.ID)
		}
	}
	if len(a.Follows) > 0 {
		var keys []string
		for _, id := range a.Follows[:min(len(a.Follows), maxThreadIDs)] {
			keys = append(keys, a.key(id), a.forgedKey(id))
		}
		found, err := tx.ArrivedIn(keys...)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, found...)
	}
	for _, id := range candidates {
		switch c, err := tx.Conversation(id); {
		case errors.Is(err, fault.ErrNotFound):
		case err != nil:
			return nil, err
		case txn.Reaches(from, c) && c.Route != nil && c.Route.Address == a.Address && !c.Closed && c.Size < record.MaxSize:
			return c, nil
		}
	}
	return nil, nil
}

// Find returns the conversation that a message would join and its messages, or nil if it would start one.
// It needs only the arrival's sender and thread.
func (s *Service) Find(ctx context.Context, a Arrival) (c *record.Conversation, said []*record.Message, err error) {
	said, err = txn.Read(ctx, s.DB, func(tx *store.Tx) (_ []*record.Message, err error) {
		if c, err = find(tx, a); c == nil {
			return nil, err
		}
		return messagesIn(tx, c, record.Span{From: 1, To: c.LastEvent})
	})
	return c, said, err
}

func messagesIn(tx *store.Tx, c *record.Conversation, span record.Span) (all []*record.Message, err error) {
	events, err := tx.Events(c.ID, span.From-1, span.To, record.KindMessage)
	for _, e := range events {
		all = append(all, e.Message)
	}
	return all, err
}
