// Package turns runs the model's loop, and keeps the history that the model is sent.
//
// A turn is the work that follows some input, until the conversation is idle again.
// Every transaction that changes a conversation ends in advance.go, which decides what
// comes next. A worker then takes the slow steps: it asks the model (reply.go), submits
// the model's calls to package actions (calls.go), and checks the model's claims (claims.go).
// failure.go decides what follows when there is no reply.
package turns

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/price"
	"github.com/okaygate/okaygate/internal/core/stats"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/delivery"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/telemetry"
)

// Config is what a [Service] is made from.
type Config struct {
	Model        model.Client
	Checker      model.Client // nil if claims are not checked
	Gateway      bool         // this node has no model, so its chats go to staff
	Instructions string
	PublicURL    string         // with no slash at its end; it may be empty
	TellModel    []string       // the claims that the model may know
	Zone         *time.Location // of the times that the model is told
	OutageLimit  time.Duration  // how long a turn waits for an outage to end
	Prices       price.Table
	Caps         Caps
	GuestTokens  bool // visitors may get a guest's token; channels make guests without one

	Steps             int // replies in one turn
	Calls             int // in one reply
	MessageChars      int
	MessagesPerMinute int
}

// Deps are the parts of the engine that turns rely on.
type Deps struct {
	DB         *txn.DB
	Pool       *worker.Pool
	Actions    *actions.Service
	Deliveries *delivery.Service
	Tools      gate.Tools // including [HandOverTool] and [SignInTool]
	Messages   *messages.Catalogue
	Telemetry  telemetry.Telemetry
}

// A Service is the conversations of one store.
type Service struct {
	cfg        Config
	db         *txn.DB
	pool       *worker.Pool
	actions    *actions.Service
	deliveries *delivery.Service
	tools      gate.Tools
	messages   *messages.Catalogue
	tel        telemetry.Telemetry

	prompt        *model.Prompt // that new conversations get
	promptID      string        // its hash
	guestPromptID string
	guestRate     guestRate
	warnUnpriced  sync.Once
	fileRoom      fileRoom
}

// New returns a service that advances every conversation that a transaction changes.
// Call [Service.SavePrompt] before it takes any input.
func New(d Deps, cfg Config) *Service {
	s := &Service{cfg: cfg, db: d.DB, pool: d.Pool, actions: d.Actions, deliveries: d.Deliveries, tools: d.Tools, messages: d.Messages, tel: d.Telemetry}
	s.fileRoom = newFileRoom()
	d.DB.BeforeSave(s.advance)
	d.DB.BeforeMessage(s.announce)
	d.Actions.Subscribe(s)
	if !cfg.Gateway {
		d.Pool.Handle(store.TurnLease, worker.Handler{Next: s.nextStep, Trace: s.tel.Spans.Turn, Fallback: s.abandon})
	}
	return s
}

// SavePrompt stores the instructions and tool definitions that new conversations get.
// The tools are the user's, in the order in which they are offered.
func (s *Service) SavePrompt(ctx context.Context, tools []*gate.Tool) error {
	tools = slices.Concat(tools, []*gate.Tool{HandOverTool}) // the user's tools get the strict places first
	prompt := s.newPrompt(instructions, tools)
	tools = slices.DeleteFunc(tools, func(t *gate.Tool) bool { return !t.AdmitsGuests() })
	guestPrompt := s.newPrompt(guestInstructions, append(tools, SignInTool))
	return s.db.Update(ctx, "", func(tx *txn.Tx) (err error) {
		s.promptID, s.guestPromptID = tx.SavePrompt(&prompt), tx.SavePrompt(&guestPrompt)
		s.prompt, err = tx.Prompt(s.promptID) // as any later release would send it
		return err
	})
}

func (s *Service) newPrompt(own string, tools []*gate.Tool) model.Prompt {
	var offers []model.Offer
	for _, t := range tools {
		if !t.Internal {
			offers = append(offers, model.Offer{Name: t.Name, Description: t.Description, Input: t.Input, Write: t.Write != nil})
		}
	}
	return model.NewPrompt(strings.TrimSpace(own+"\n\n"+s.cfg.Instructions), offers)
}

// promptFor returns the hash of the prompt that a new conversation of a customer or a guest gets.
func (s *Service) promptFor(c identity.Customer) string {
	if c.IsGuest() {
		return s.guestPromptID
	}
	return s.promptID
}

// nextStep picks the next step for a conversation's worker, or nil if there is none.
func (s *Service) nextStep(tx *txn.Tx, lease *worker.Lease) (worker.Step, error) {
	if err := tx.SaveChanged(); err != nil {
		return nil, err
	}
	c, err := tx.Conversation(lease.ID)
	lease.Reads = store.Reads{Conversation: lease.ID, OpenActions: true}
	switch {
	case wasClaimed(tx, err):
		return nil, nil
	case err != nil:
		return nil, err
	case c.AskingUpTo != 0:
		req, err := s.request(tx, c)
		return s.ask(c, req), err
	case c.CheckingCalls:
		lease.Reads = s.replyReads(c.ID)
		calls, err := pendingCalls(tx, c)
		return s.submitCalls(c.ID, c.Locale, calls), err
	case c.CheckingClaims:
		input, err := checkerInputFor(tx, c)
		return s.checkClaims(c.ID, input), err
	}
	return nil, nil
}

// replyReads returns what is read by a transaction that may ask for a reply in a conversation.
func (s *Service) replyReads(id string) store.Reads {
	reads := store.Reads{Conversation: id, OpenActions: true, Spending: s.cfg.Caps.CustomerDay > 0}
	if s.cfg.Caps.Day > 0 {
		reads.Today = stats.Cost
	}
	return reads
}

// abandon ends a turn whose last step could not be stored. If the problem is the model's
// reply, asking again each time that the lease expires would never end.
func (s *Service) abandon(id string, cause error) worker.Outcome {
	return func(tx *txn.Tx) (worker.Step, error) {
		c, err := tx.ConversationForUpdate(id)
		if wasClaimed(tx, err) {
			return nil, nil
		}
		if err != nil || !c.NeedsWorker() {
			return nil, err
		}
		newInput := c.HasInput
		if err := s.interrupt(tx, c); err != nil {
			return nil, err
		}
		c.HasInput = newInput // only new input is worth another try
		return nil, s.failTurn(tx, c, cause)
	}
}
