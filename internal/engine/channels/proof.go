package channels

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/codec"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

// This file lets a guest in the chat prove an email address, and carry on as the customer who has it.
//
// Until a right code is typed, all that the guest can see or time is the same for any address.
// The customer is looked up only later, as the mail is about to be sent.

// A Prover is a channel that can mail a code to a customer.
type Prover interface {
	// Proves reports whether the channel is set up for it.
	Proves() bool

	// Normalize returns the one form of an address, or an error if it is not an address.
	Normalize(address string) (string, error)

	// FindCustomer returns the ID of the customer who has an address, or "".
	FindCustomer(ctx context.Context, address string) (string, error)

	// SendCode makes one try, as [outbox.Sink.Deliver] does.
	SendCode(ctx context.Context, to, code string, words messages.Translator) error
}

const (
	// PassPrefix starts the token of a guest who has proved an address.
	PassPrefix = "okpass_"

	passLife              = day
	proofsPerConversation = 3 // in a day
)

var errNoPass = fault.New(fault.ErrNotFound, "the token is not valid, or has expired")

// A proofRequest is the payload of a [outbox.ProofCode].
type proofRequest struct {
	Code    string `json:"code"` // the ID of its record
	Address string `json:"address"`
}

func (s *Service) prover() Prover {
	for _, ch := range s.all {
		if p, ok := ch.(Prover); ok && p.Proves() {
			return p
		}
	}
	return nil
}

// Proves reports whether guests can prove an address.
func (s *Service) Proves() bool { return s.Turns.GuestTokens() && s.prover() != nil }

// updateGuest runs f on a guest's own conversation.
func (s *Service) updateGuest(ctx context.Context, guest identity.Customer, id string, f func(*txn.Tx, *record.Conversation) error) error {
	if err := guest.Validate(); err != nil {
		return err
	}
	switch {
	case !s.Proves():
		return fault.New(fault.ErrForbidden, "no codes are mailed here; sign in")
	case !guest.IsGuest():
		return fault.New(fault.ErrForbidden, "only a guest can prove an address")
	}
	return s.DB.Update(ctx, guest.ID, func(tx *txn.Tx) error {
		switch c, err := tx.Conversation(id); {
		case err != nil:
			return err
		case !txn.Reaches(guest, c):
			return store.NotFound("conversation", id)
		case c.Closed:
			return fault.New(fault.ErrConflict, "the conversation is closed; start a new one")
		default:
			return f(tx, c)
		}
	})
}

// RequestProof has a code mailed to an address, if a customer has it.
func (s *Service) RequestProof(ctx context.Context, guest identity.Customer, conversation, address string) error {
	return s.updateGuest(ctx, guest, conversation, func(tx *txn.Tx, c *record.Conversation) error {
		address, err := s.prover().Normalize(strings.TrimSpace(address))
		if err != nil {
			return fault.New(fault.ErrInvalid, "the address is %v", err)
		}
		earlier, err := tx.CodesIn(c.ID, tx.Now.Add(-day))
		if err != nil {
			return err
		}
		if len(earlier) >= proofsPerConversation {
			return &fault.RateLimit{Of: "codes for this conversation today", RetryAfter: earlier[0].IssuedAt.Add(day).Sub(tx.Now), Guest: true}
		}
		code := &record.Code{ID: record.NewID("code"), Conversation: c.ID}
		if err := proving.add(tx, code, address); err != nil {
			return err
		}
		if err := s.Turns.AdmitGuestCode(tx); err != nil {
			return err
		}
		body, err := codec.Marshal(proofRequest{code.ID, address})
		s.Deliveries.EnqueueFor(tx, outbox.ChannelSink(identity.Email), outbox.ProofCode, c, outbox.Payload{Body: body})
		return err
	})
}

// mailProof makes one try to mail a code. It drops a request that the guest has stopped waiting for.
func (s *Service) mailProof(ctx context.Context, try *outbox.Try) error {
	var req proofRequest
	p := s.prover()
	if err := codec.Unmarshal(try.Body, &req); err != nil || p == nil {
		return err
	}
	var c *record.Conversation
	wanted := func(tx *store.Tx) (_ *record.Code, err error) {
		if c, err = tx.Conversation(try.Conversation); err != nil {
			return nil, err
		}
		codes, err := tx.CodesIn(c.ID, tx.Now.Add(-proving.life))
		if i := slices.IndexFunc(codes, func(c *record.Code) bool { return c.ID == req.Code }); i >= 0 {
			return codes[i], nil
		}
		return nil, cmp.Or(err, store.NotFound("code", req.Code))
	}
	var customer, text string
	_, err := txn.Read(ctx, s.DB, wanted)
	if err == nil {
		customer, err = p.FindCustomer(ctx, req.Address)
	}
	if err == nil && customer != "" {
		err = s.DB.Update(ctx, try.Customer, func(tx *txn.Tx) error {
			code, err := wanted(tx.Tx)
			if err == nil {
				code.Proves = customer // its times stay as they are, or a Retry-After would show that a mail was sent
				text = proving.issue(tx, code)
			}
			return err
		})
	}
	switch {
	case errors.Is(err, fault.ErrNotFound), err == nil && customer == "":
		return nil
	case err != nil:
		return err
	}
	return p.SendCode(ctx, req.Address, text, s.Messages.For(c.Locale))
}

// Prove takes the code that a guest has typed. If it is right for the address that they gave last, their conversation
// becomes that customer's, as in [turns.Service.Claim]. The token then opens that conversation alone.
func (s *Service) Prove(ctx context.Context, guest identity.Customer, conversation, typed string) (token string, err error) {
	var code *record.Code
	var now time.Time
	err = s.updateGuest(ctx, guest, conversation, func(tx *txn.Tx, c *record.Conversation) error {
		codes, err := tx.CodesIn(c.ID, tx.Now.Add(-proving.life))
		text, ok := shortcode.Parse(typed)
		if len(codes) == 0 || !ok {
			return err
		}
		last := codes[len(codes)-1].Recipient
		code, err = proving.match(tx, slices.DeleteFunc(codes, func(c *record.Code) bool { return c.Recipient != last }), text)
		now = tx.Now
		return err
	})
	if err != nil {
		return "", err
	}
	if code == nil {
		return "", ErrWrongCode
	}
	secret := rand.Text()
	o := turns.Opening{Pass: &record.Pass{Hash: identity.HashToken(secret), ExpiresAt: now.Add(passLife)}}
	c, err := s.Turns.Claim(ctx, guest.ID, conversation, identity.Customer{ID: code.Proves, Channel: identity.EmailCode}, o)
	if err != nil {
		return "", err
	}
	if c.Pass == nil || c.Pass.Hash != o.Pass.Hash { // another request got there first
		return "", ErrWrongCode
	}
	return PassPrefix + secret + "." + c.ID, nil
}

// Authenticate returns the customer whom a token from [Service.Prove] stands for, and the time at which it expires.
func (s *Service) Authenticate(ctx context.Context, token string) (who identity.Customer, expires time.Time, err error) {
	secret, id, _ := strings.Cut(strings.TrimPrefix(token, PassPrefix), ".")
	c, err := txn.Read(ctx, s.DB, func(tx *store.Tx) (*record.Conversation, error) {
		c, err := tx.Conversation(id)
		if errors.Is(err, fault.ErrNotFound) || err == nil && !opens(c.Pass, secret, tx.Now) {
			return nil, errNoPass
		}
		return c, err
	})
	if err != nil {
		return who, expires, err
	}
	return identity.Proved(c.Customer.ID, c.ID), c.Pass.ExpiresAt, nil
}

func opens(p *record.Pass, secret string, now time.Time) bool {
	return p != nil && p.ExpiresAt.After(now) && subtle.ConstantTimeCompare([]byte(p.Hash), []byte(identity.HashToken(secret))) == 1
}
