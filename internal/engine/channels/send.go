package channels

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/codec"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// Outgoing is what a channel is to send at one time: the messages of a turn, or one that came between turns.
type Outgoing struct {
	ID       string    // the same at each try
	At       time.Time // likewise
	Messages []*record.Message
	Words    messages.Translator // puts their text into the customer's language

	// These are as they are now.
	Conversation *record.Conversation
	Unconfirmed  []*action.Action // the conversation's actions that wait for the customer

	// State is the channel's own for this conversation, and is nil at first. What the
	// channel leaves in it is stored, even if the try fails.
	State json.RawMessage
}

// alertAfter is the number of failed tries after which staff are told. The last is about 6 minutes after the first.
const alertAfter = 5

// A sink gives a channel what has been queued for it.
type sink struct {
	s       *Service
	channel Channel
}

func (k sink) Name() string { return outbox.ChannelSink(k.channel.Name()) }

// Encode takes no events, because package turns queues a channel's payloads by name.
func (sink) Encode(outbox.Event) (outbox.Payload, bool) { return outbox.Payload{}, false }

func (k sink) Deliver(ctx context.Context, try *outbox.Try) error {
	if try.Type == outbox.ProofCode {
		return k.s.mailProof(ctx, try)
	}
	out, err := k.s.outgoing(ctx, try)
	if out == nil || err != nil {
		return err
	}
	err = k.channel.Send(ctx, k.s, out)
	if try.State = out.State; errors.As(err, new(*outbox.Refusal)) || err != nil && try.Tries+1 >= alertAfter {
		if alertErr := k.s.Undelivered(context.WithoutCancel(ctx), k.channel.Name(), try.ID, try.Conversation, err.Error()); alertErr != nil {
			return alertErr // so that a refusal is tried again, and staff are told then
		}
	}
	return err
}

// outgoing reads what a try is to send. It returns nil if the conversation is being erased.
func (s *Service) outgoing(ctx context.Context, try *outbox.Try) (*Outgoing, error) {
	var span record.Span
	if err := codec.Unmarshal(try.Body, &span); err != nil {
		return nil, err
	}
	return txn.Read(ctx, s.DB, func(tx *store.Tx) (*Outgoing, error) {
		c, err := tx.Conversation(try.Conversation)
		if err != nil || c.Route == nil {
			return nil, err
		}
		out := &Outgoing{ID: try.ID, At: try.At, Words: s.Messages.For(c.Locale), Conversation: c, State: try.State}
		if out.Messages, err = messagesIn(tx, c, span); err != nil {
			return nil, err
		}
		out.Messages = slices.DeleteFunc(out.Messages, func(m *record.Message) bool { return !turns.CarriedOut(m) })
		out.Unconfirmed, err = tx.Actions(store.Filter{Customer: c.Customer.ID, Conversation: c.ID, State: string(action.AwaitingCustomer)})
		return out, err
	})
}

// Undelivered tells staff that a channel's message did not reach its customer. It does so once for each ID,
// which is that of the report. It returns [fault.ErrNotFound] unless the conversation is that channel's.
func (s *Service) Undelivered(ctx context.Context, channel, id, conversation, why string) error {
	listed, err := txn.Read(ctx, s.DB, func(tx *store.Tx) (*record.Conversation, error) { return tx.Conversation(conversation) })
	if err != nil {
		return err
	}
	if listed.Route == nil || listed.Customer.Channel != channel {
		return store.NotFound("conversation", conversation)
	}
	return s.DB.Update(ctx, listed.Customer.ID, func(tx *txn.Tx) error {
		row := store.Arrival{ID: hash(channel, "undelivered", conversation, id), Conversation: conversation}
		if earlier, err := tx.ArrivedIn(row.ID); len(earlier) > 0 || err != nil {
			return err
		}
		c, err := tx.Conversation(conversation)
		if err != nil || c.Route == nil { // an erasure has begun since it was listed
			return err
		}
		tx.AddArrival(row)
		return s.Turns.Alert(tx, c, messages.New(messages.NotDelivered, "why", record.Excerpt(record.Mask(why), 500)))
	})
}
