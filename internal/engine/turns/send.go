package turns

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
)

// MaxKey is the most bytes that an idempotency key may have.
const MaxKey = 255

var errBusy = fault.New(fault.ErrUnavailable, "the agent has all the turns that it can take; send the message again in a moment")

// A Draft is a message as a person sends it.
type Draft struct {
	Text string
	Key  string // for idempotency, or ""

	Attachments []string    // the IDs of uploads; if one is refused, so is the message
	Enclosures  []Enclosure // one that is refused is left out, with a notice
}

// Send adds a message from the customer, or from the reviewer who has the
// conversation. If they have used the key there before, it stores nothing
// and returns the earlier message.
func (s *Service) Send(ctx context.Context, who identity.Person, id string, d Draft) (m record.Message, at time.Time, err error) {
	key, err := s.acceptDraft(who, &d)
	if err != nil {
		return m, at, err
	}
	var enclosures []cleanEnclosure
	if customer, ok := who.(identity.Customer); ok && len(d.Enclosures) > 0 {
		if enclosures, err = cleanEnclosures(ctx, customer.ID, d.Enclosures); err != nil {
			return m, at, err
		}
	}
	err = s.updateConversation(ctx, who, id, func(tx *txn.Tx, c *record.Conversation) (err error) {
		if m, at, err = sentWithKey(tx, c, key, d.Text); m.ID != "" || err != nil {
			return cmp.Or(err, d.checkResent(m))
		}
		m, at = record.Message{ID: record.NewID("msg"), Text: messages.Literal(d.Text)}, tx.Now
		if err := attachUploads(tx, c, &m, d.Attachments); err != nil {
			return s.translateRefusal(err, c.Locale)
		}
		skipped, err := attachEnclosures(tx, c, &m, enclosures)
		if err != nil {
			return err
		}
		err = s.addMessage(tx, c, who, key, &m)
		reportSkipped(tx, c, skipped)
		return err
	})
	return m, at, err
}

// acceptDraft is [acceptInput] for a message, which needs no text if it has files.
func (s *Service) acceptDraft(who identity.Person, d *Draft) (string, error) {
	const what = "the message"
	if !d.hasFiles() {
		return acceptInput(what, who, d.Key, &d.Text, s.cfg.MessageChars)
	}
	key, keyErr := checkKey(who, d.Key)
	var err error
	d.Text, err = record.AcceptText(what, d.Text, s.cfg.MessageChars)
	return key, cmp.Or(err, d.checkFiles(who), keyErr)
}

// MessageChars returns the limit on the length of a message.
func (s *Service) MessageChars() int { return s.cfg.MessageChars }

// acceptInput checks a text that a person wrote, which its errors call what, and masks its secrets in
// place. It returns the hash of their idempotency key, or "" if they gave none.
func acceptInput(what string, who identity.Person, key string, text *string, maxChars int) (_ string, err error) {
	switch *text, err = record.AcceptText(what, *text, maxChars); {
	case err != nil:
		return "", err
	case strings.TrimSpace(*text) == "":
		return "", fault.New(fault.ErrInvalid, "%s is empty", what)
	}
	return checkKey(who, key)
}

func checkKey(who identity.Person, key string) (string, error) {
	switch {
	case len(key) > MaxKey:
		return "", fault.New(fault.ErrInvalid, "the idempotency key is longer than %d bytes", MaxKey)
	case key == "":
		return "", nil
	}
	return keyHash(who, key), nil
}

// keyHash keeps one sender's keys apart from another's.
func keyHash(who identity.Person, key string) string {
	var sender string // empty for the customer
	if r, ok := who.(identity.Reviewer); ok {
		sender = r.Name
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", sender, key)))
}

// sentWithKey returns the message that was sent with a key, if there is one.
func sentWithKey(tx *txn.Tx, c *record.Conversation, key, text string) (m record.Message, at time.Time, err error) {
	if key == "" {
		return m, at, nil
	}
	found, err := tx.SentWithKey(c.ID, key)
	if len(found) == 0 {
		return m, at, err
	}
	if m = *found[0].Message; m.Text.String() != text {
		err = fault.New(fault.ErrInvalid, "the idempotency key was used for a message with other text")
	}
	return m, found[0].At, err
}

// admitMessage returns an error if a customer's message would exceed a limit.
func (s *Service) admitMessage(tx *txn.Tx, c *record.Conversation) error {
	oldest, err := tx.NthLastSend(s.cfg.MessagesPerMinute, tx.Now.Add(-time.Minute))
	if err := cmp.Or(err, checkRate(tx, "messages", oldest)); err != nil {
		return err
	}
	if c.Size, err = tx.ConversationSize(c); err != nil {
		return err
	}
	if c.Size >= record.MaxSize {
		return fault.New(fault.ErrConflict, "the conversation has reached its limit of %d MiB; start a new one", record.MaxSize>>20)
	}
	if c.NeedsWorker() || c.Silent() || c.Route != nil { // a channel's sender can't try again, so their turn waits in the store
		return nil
	}
	return s.pool.Admit(tx, errBusy)
}

func (s *Service) addMessage(tx *txn.Tx, c *record.Conversation, who identity.Person, key string, m *record.Message) error {
	if err := checkOpenChat(c); err != nil {
		return err
	}
	var counted string // the customer whose rate limit the message counts towards
	switch who := who.(type) {
	case identity.Customer:
		if err := s.admitGuestMessage(tx, c, m); err != nil {
			return err
		}
		if err := s.admitMessage(tx, c); err != nil {
			return err
		}
		if err := tx.SetCustomer(c, who); err != nil {
			return err
		}
		m.Role, m.Author = record.Customer, who.Actor
		if asked, err := awaitingAnswer(tx, c); err != nil {
			return err
		} else if len(asked) > 0 {
			return s.addAnswer(tx, c, key, m, asked)
		}
		c.HasInput, counted = true, who.ID
	case identity.Reviewer:
		if c.Human == nil || !who.Is(c.Human.Reviewer) {
			return fault.New(fault.ErrConflict, "take the conversation over before writing in it")
		}
		m.Role, m.Author, c.HasInput = record.Staff, who.Name, false
	}
	trackWait(tx, c, m.Role)
	tx.SaveSend(c.ID, tx.AddMessage(c, m), counted, key)
	if s.cfg.Gateway && !c.Silent() {
		return s.handOverForNoModel(tx, c)
	}
	return nil
}
