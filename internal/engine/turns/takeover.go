package turns

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/schema"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// This file passes a conversation between the model and staff.

type handOverInput struct {
	Reason string `json:"reason" jsonschema:"What the person needs to know, in a sentence or two." maxLength:"1000"`
}

// HandOverTool is the built-in tool. It touches no account, so anyone may use it.
var HandOverTool = builtInTool[handOverInput](gate.HandOver, handOverDescription, handedOver, func(identity.Customer) bool { return true })

// builtInTool returns a read that only gives an answer. [Service.saveCall] does what the answer says.
func builtInTool[In any](name, description, answer string, allowed func(identity.Customer) bool) *gate.Tool {
	input, err := schema.Infer(reflect.TypeFor[In]())
	if err != nil {
		panic(err)
	}
	return &gate.Tool{
		Name:          name,
		Description:   description,
		Guests:        true,
		IgnoresClaims: true,
		Input:         input,
		Timeout:       time.Minute,
		Meaning:       func(arguments json.RawMessage) (string, error) { return string(arguments), nil },
		Authorize:     func(_ context.Context, r gate.Request) (bool, error) { return allowed(r.Customer), nil },
		Run:           func(context.Context, gate.Request) (any, error) { return answer, nil },
	}
}

// handOver leaves a conversation for a person to take over. If it is a guest's and staff have too many
// of those, it tells the guest so, and leaves their last message unanswered.
func (s *Service) handOver(tx *txn.Tx, c *record.Conversation, reason messages.Text) {
	if c.Route == nil && guestQueueFull(tx) { // a channel has limits of its own
		turnGuestAway(tx, c, messages.GuestQueueFull)
		return
	}
	c.Human = &record.Human{Reason: reason}
	c.Wait.Begin(tx.Now, true)
	notify(tx, c, messages.HandedOver)
	s.deliveries.Enqueue(tx, outbox.HandedOver, c, nil)
}

// maxWithStaff keeps one customer from flooding staff with requests that cost them nothing.
const maxWithStaff = 10

// HandOver hands a conversation to staff at its customer's request, whatever the model is doing.
func (s *Service) HandOver(ctx context.Context, customer identity.Customer, id string) error {
	return s.updateOpen(ctx, customer, id, func(tx *txn.Tx, c *record.Conversation) error {
		if c.Human != nil {
			return nil
		}
		if err := checkRoomWithStaff(tx); err != nil {
			return err
		}
		who := audit.ByCustomer(customer.Actor)
		if customer.IsGuest() {
			who = audit.ByGuest
		}
		if err := tx.SetCustomer(c, customer); err != nil {
			return err
		}
		s.handOver(tx, c, messages.New(messages.CustomerAsked))
		tx.Audit(audit.Entry{Event: audit.Seat, Who: who, Customer: c.Customer.ID, Conversation: c.ID, Status: "requested"})
		return s.interrupt(tx, c)
	})
}

// checkRoomWithStaff returns an error unless the customer whose lock is held may give staff another conversation.
func checkRoomWithStaff(tx *txn.Tx) error {
	if guestQueueFull(tx) {
		return &fault.RateLimit{Of: "guests' conversations with staff", RetryAfter: time.Minute, Guest: true}
	}
	held, err := tx.CountConversations(store.Filter{Customer: tx.Customer, State: string(record.WithHuman), Limit: maxWithStaff})
	if held == maxWithStaff {
		return fault.New(fault.ErrConflict, "staff have %d of this customer's conversations already; write in one of those", held)
	}
	return err
}

// TakeOver gives a conversation to a reviewer, from the model or from a colleague.
func (s *Service) TakeOver(ctx context.Context, r identity.Reviewer, id string, only ...Condition) error {
	return s.updateConversation(ctx, r, id, func(tx *txn.Tx, c *record.Conversation) error {
		if err := checkConditions(c, r, only); err != nil {
			return err
		}
		if c.Human == nil {
			c.Human = &record.Human{}
		}
		if c.Human.Reviewer == "" {
			notify(tx, c, messages.TakenOver)
		}
		c.Human.Reviewer, c.Human.Elsewhere = r.Name, false
		auditTakeover(tx, c, r, "taken")
		return s.interrupt(tx, c)
	})
}

// Release gives a conversation back to the model.
func (s *Service) Release(ctx context.Context, r identity.Reviewer, id string, only ...Condition) error {
	return s.updateConversation(ctx, r, id, func(tx *txn.Tx, c *record.Conversation) error {
		if err := checkConditions(c, r, only); err != nil {
			return err
		}
		if c.Human == nil {
			return fault.New(fault.ErrConflict, "no person has the conversation")
		}
		if c.HeldElsewhere() {
			return fault.New(fault.ErrConflict, "the helpdesk's staff have the conversation, and must hand it back there")
		}
		c.Human = nil
		auditTakeover(tx, c, r, "released")
		if c.Route != nil && c.Route.Desk == record.DeskStaff {
			leaveToDesk(c)
			return nil
		}
		tx.Append(c, record.KindUpdate, marked(released, ""))
		notify(tx, c, messages.Released)
		return nil
	})
}

func auditTakeover(tx *txn.Tx, c *record.Conversation, r identity.Reviewer, status string) {
	tx.Audit(audit.Entry{Event: audit.Seat, Who: audit.ByReviewer(r.Name), Customer: c.Customer.ID, Conversation: c.ID, Status: status})
}

// StoreRestored hands each of a customer's conversations that was in the middle of a turn
// to staff. If the turn went on, the model could ask again for a write that needs no consent.
func (s *Service) StoreRestored(tx *txn.Tx) error {
	all, err := tx.Conversations(store.Filter{Customer: tx.Customer})
	if err != nil {
		return err
	}
	for _, listed := range all {
		if listed.Turn == nil {
			continue
		}
		c, err := tx.ConversationForUpdate(listed.ID)
		if err != nil {
			return err
		}
		if !c.Silent() {
			s.handOver(tx, c, messages.New(messages.RestoredMidTurn))
		}
		if err := s.interrupt(tx, c); err != nil {
			return err
		}
		tx.Append(c, record.KindUpdate, restoredUpdate)
	}
	return nil
}
