package demo

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-isatty"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/examples/shop"
)

// A session is one run of the demo in the terminal. The user acts as the customer or as a reviewer.
type session struct {
	agent  *okaygate.Agent
	shop   *shop.Shop
	screen *screen

	reviewer  *okaygate.Reviewer // nil while the user acts as the customer
	customer  okaygate.Customer
	conv      okaygate.Conversation
	events    <-chan okaygate.Event
	unfollow  context.CancelFunc // ends events
	lastEvent int64

	// openActions are the actions that wait for a decision, as they were last shown. A decision names the
	// digest that was on the screen.
	openActions []okaygate.Action
}

var errQuit = errors.New("quit")

func (s *session) run(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.screen.endLine()
	file, _ := in.(*os.File)
	isTerminal := file != nil && (isatty.IsTerminal(file.Fd()) || isatty.IsCygwinTerminal(file.Fd()))
	if !isTerminal {
		in = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	lines, readErr := readLines(ctx, in)

	if err := s.become(ctx, english.ID); err != nil {
		return err
	}
	if recent := s.conv.Messages[max(0, len(s.conv.Messages)-6):]; len(recent) > 0 {
		s.screen.printf("Where you left off:\n")
		for _, m := range recent {
			s.screen.line(string(m.Role), m.Text)
		}
	}
	for s.screen.err == nil {
		if err := s.finishTurn(ctx); err != nil {
			return err
		}
		s.screen.printf("%-*s", len(indent), s.promptName()+">")
		select {
		case <-ctx.Done():
			return ctx.Err()
		case event := <-s.events: // such as an expiry
			s.show(event)
		case line, ok := <-lines:
			if !ok {
				return <-readErr
			}
			if s.screen.midLine = false; !isTerminal {
				s.screen.printf("%s\n", plain(line))
			}
			switch err := s.handleLine(ctx, line); {
			case errors.Is(err, errQuit):
				return nil
			case err != nil:
				s.screen.line("error", err.Error())
			}
		}
	}
	return s.screen.err
}

func readLines(ctx context.Context, in io.Reader) (<-chan string, <-chan error) {
	lines, failed := make(chan string), make(chan error, 1)
	go func() {
		defer close(lines)
		defer close(failed)
		for r := bufio.NewReader(in); ; {
			line, err := r.ReadString('\n')
			if line = strings.TrimSpace(line); line != "" || err == nil {
				select {
				case lines <- line:
				case <-ctx.Done():
					return
				}
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					failed <- err
				}
				return
			}
		}
	}()
	return lines, failed
}

func (s *session) promptName() string {
	if s.reviewer != nil {
		return "reviewer"
	}
	return "you"
}

func (s *session) person() okaygate.Person {
	if s.reviewer != nil {
		return *s.reviewer
	}
	return s.customer
}

// become shows the conversation of one of the demo's customers.
func (s *session) become(ctx context.Context, customerID string) error {
	if customerID == s.customer.ID {
		return nil
	}
	if s.customer = english; customerID == german.ID {
		s.customer = german
	}
	return s.resume(ctx)
}

// resume continues the customer's last conversation, or starts a new one.
func (s *session) resume(ctx context.Context) error {
	all, err := s.agent.Conversations(ctx, s.customer, okaygate.ConversationFilter{Limit: 1000})
	if err != nil {
		return err
	}
	if len(all) > 0 && all[len(all)-1].State != okaygate.Closed {
		s.conv = all[len(all)-1]
	} else if s.conv, err = s.agent.Start(ctx, s.customer); err != nil {
		return err
	}

	if s.unfollow != nil {
		s.unfollow()
	}
	ctx, s.unfollow = context.WithCancel(ctx)
	events, who, id := make(chan okaygate.Event), s.customer, s.conv.ID
	s.events, s.lastEvent = events, s.conv.LastEvent
	go func(after int64) {
		defer close(events)
		for event, err := range s.agent.Events(ctx, who, id, after) {
			if err != nil {
				return
			}
			select {
			case events <- event:
			case <-ctx.Done():
			}
		}
	}(s.lastEvent)
	return nil
}

func (s *session) show(e okaygate.Event) {
	s.lastEvent = max(s.lastEvent, e.ID)
	s.screen.show(e)
}

// finishTurn shows the turn in progress until it ends, and then the actions that wait for a decision.
func (s *session) finishTurn(ctx context.Context) error {
	var conv okaygate.Conversation
	finished := make(chan error, 1)
	go func(id string) {
		var err error
		conv, err = s.agent.Wait(ctx, s.customer, id)
		finished <- err
	}(s.conv.ID)

	for waiting := true; waiting || s.lastEvent < conv.LastEvent; {
		select {
		case err := <-finished:
			if waiting = false; err != nil {
				return err
			}
		case event, ok := <-s.events:
			if !ok {
				return errors.New("the conversation can no longer be read from the store")
			}
			s.show(event)
		}
	}
	if s.conv = conv; conv.State == okaygate.Closed {
		if err := s.resume(ctx); err != nil {
			return err
		}
	}
	return s.showOpenActions(ctx)
}

// showOpenActions shows the actions that wait for a decision, if they have changed since they were last shown.
func (s *session) showOpenActions(ctx context.Context) error {
	all, err := s.agent.Actions(ctx, okaygate.Reviewer{Name: firstReviewer}, okaygate.ActionFilter{Limit: 1000})
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(all, func(a okaygate.Action) bool {
		return a.State != okaygate.AwaitingReview && a.State != okaygate.AwaitingCustomer && a.State != okaygate.Unknown
	})
	same := func(a, b okaygate.Action) bool {
		return a.Digest == b.Digest && a.State == b.State && len(a.Decisions) == len(b.Decisions)
	}
	if s.openActions != nil && slices.EqualFunc(open, s.openActions, same) {
		return nil
	}
	s.openActions = open

	for i, a := range open {
		number := ""
		if len(open) > 1 {
			number = " " + strconv.Itoa(i+1)
		}
		switch {
		case s.reviewer != nil && a.State != okaygate.AwaitingCustomer:
			s.screen.card(i+1, a)
			if a.State == okaygate.AwaitingReview {
				s.screen.line("", strings.ReplaceAll("/approve#, /reject# REASON, or /edit# {JSON}", "#", number))
			}
		case s.reviewer != nil:
			s.screen.line("waiting", a.Summary+": for the customer. /customer switches to the customer.")
		case a.State == okaygate.AwaitingCustomer:
			s.screen.line("confirm", a.Summary+"? Type yes"+number+" or no"+number+".")
		default:
			s.screen.line("waiting", a.Summary+": for staff. /reviewer switches to a reviewer.")
		}
	}
	if s.reviewer != nil && len(open) == 0 {
		s.screen.line("inbox", "Nothing is waiting. /customer goes back to the chat.")
	}
	return nil
}
