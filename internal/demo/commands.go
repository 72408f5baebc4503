package demo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/okaygate/okaygate"
)

const firstReviewer = "reviewer-1"

const commandList = `As the customer, type a message, or:
  yes [N], no [N]        confirm or withdraw a request
  /photo [MESSAGE]       send a sample photo
  /de MESSAGE            write as another customer, who reads German
  /reviewer [NAME]       switch to a reviewer
As a reviewer:
  /approve [N]           approve a request in the inbox
  /reject [N] [REASON]   reject it; the customer reads the reason
  /edit [N] {JSON}       approve it with other arguments
  /resolve [N] succeeded|failed   record an unknown outcome
  /inbox                 show the inbox again
  /takeover, /release    take the chat from the model, and type messages; give it back
  /customer              switch to the customer
As either: /receipts shows what the shop has really done; /help; /quit.`

// yesOrNo matches the customer's answer to a confirmation. That answer is never sent to the model.
var yesOrNo = regexp.MustCompile(`(?i)^(y|yes|n|no)(\s+\d+)?[.!]?$`)

// handleLine runs one line of input.
func (s *session) handleLine(ctx context.Context, line string) error {
	if answer := yesOrNo.FindStringSubmatch(line); answer != nil && s.reviewer == nil && (answer[2] != "" || s.hasActionIn(okaygate.AwaitingCustomer)) {
		line = "/" + answer[1] + answer[2]
	}
	if line == "" {
		return nil
	}
	if !strings.HasPrefix(line, "/") {
		if s.reviewer == nil || s.conv.State != okaygate.WithHuman {
			return s.write(ctx, english, line, nil)
		}
		_, err := s.agent.Send(ctx, s.person(), s.conv.ID, line)
		return err
	}

	name, rest := firstWord(line)
	switch name = strings.ToLower(name); name {
	case "/quit", "/exit":
		return errQuit
	case "/help":
		s.screen.printf("%s\n\n%s\n", suggestionList(), commandList)
		return nil
	case "/photo":
		return s.write(ctx, english, rest, samplePhoto())
	case "/de":
		return s.write(ctx, german, rest, nil)
	case "/receipts":
		return s.receipts()
	case "/customer":
		s.reviewer, s.openActions = nil, nil
		return nil
	case "/reviewer":
		s.reviewer, s.openActions = &okaygate.Reviewer{Name: cmp.Or(rest, firstReviewer)}, nil
		return nil
	case "/yes", "/y", "/no", "/n":
		if s.reviewer != nil {
			return errors.New("only the customer can confirm or withdraw; /customer switches to the customer")
		}
		if strings.HasPrefix(name, "/y") {
			return s.decide(ctx, okaygate.Approve, rest, okaygate.AwaitingCustomer)
		}
		if s.hasActionIn(okaygate.AwaitingCustomer) {
			return s.decide(ctx, okaygate.Reject, rest, okaygate.AwaitingCustomer)
		}
		return s.decide(ctx, okaygate.Reject, rest, okaygate.AwaitingReview)
	case "/approve", "/reject", "/edit", "/resolve", "/inbox", "/takeover", "/release":
		if s.reviewer == nil {
			return errors.New("only staff can do that; /reviewer switches to a reviewer")
		}
		return s.handleReviewerCommand(ctx, name, rest)
	}
	return fmt.Errorf("there is no command %.40q; /help lists them", name)
}

// write sends a message as a customer, with a photo unless that is nil.
func (s *session) write(ctx context.Context, as okaygate.Customer, text string, photo []byte) error {
	if s.reviewer != nil {
		return errors.New("you are a reviewer now: use /approve or /reject, /customer to chat, or /help")
	}
	if err := s.become(ctx, as.ID); err != nil {
		return err
	}
	draft := okaygate.Draft{Text: text}
	if photo != nil {
		file, err := s.agent.Upload(ctx, as, s.conv.ID, photoName, bytes.NewReader(photo))
		if err != nil {
			return err
		}
		draft.Attachments = []string{file.ID}
	}
	_, err := s.agent.SendDraft(ctx, as, s.conv.ID, draft)
	return err
}

func (s *session) handleReviewerCommand(ctx context.Context, name, rest string) error {
	switch name {
	case "/approve":
		return s.decide(ctx, okaygate.Approve, rest, okaygate.AwaitingReview)
	case "/reject":
		return s.decide(ctx, okaygate.Reject, rest, okaygate.AwaitingReview)
	case "/edit":
		a, arguments, err := s.choose(ctx, rest, okaygate.AwaitingReview)
		if err == nil && arguments == "" {
			err = fmt.Errorf("give all the new arguments, like this: /edit %s", a.Arguments)
		}
		if err == nil {
			_, err = s.agent.Decide(ctx, *s.reviewer, a.ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: a.Digest, Arguments: []byte(arguments)})
		}
		return err
	case "/resolve":
		a, outcome, err := s.choose(ctx, rest, okaygate.Unknown)
		if err == nil {
			_, err = s.agent.Resolve(ctx, *s.reviewer, a.ID, okaygate.ActionState(outcome), "")
		}
		return err
	case "/takeover":
		return s.agent.TakeOver(ctx, *s.reviewer, s.conv.ID)
	case "/release":
		return s.agent.Release(ctx, *s.reviewer, s.conv.ID)
	}
	s.openActions = nil // so that the inbox is shown again
	return nil
}

func (s *session) decide(ctx context.Context, verdict okaygate.Verdict, rest string, state okaygate.ActionState) error {
	a, reason, err := s.choose(ctx, rest, state)
	if err != nil {
		return err
	}
	if verdict == okaygate.Approve && reason != "" {
		// The text might be meant as another amount, so it must not approve this amount.
		return fmt.Errorf("%.40q is not a request's number, so nothing was approved", reason)
	}
	_, err = s.agent.Decide(ctx, s.person(), a.ID, okaygate.Choice{Verdict: verdict, Digest: a.Digest, Reason: reason})
	return err
}

// choose returns the action whose number starts the text, and the rest of the text. If there is no
// number, it returns the only action that is in the given state. The screen then follows that action's customer.
func (s *session) choose(ctx context.Context, text string, state okaygate.ActionState) (okaygate.Action, string, error) {
	word, rest := firstWord(text)
	if n, err := strconv.Atoi(word); err == nil {
		if n < 1 || n > len(s.openActions) {
			return okaygate.Action{}, "", fmt.Errorf("there is no request number %d", n)
		}
		return s.openActions[n-1], rest, s.become(ctx, s.openActions[n-1].Customer)
	}
	found := slices.DeleteFunc(slices.Clone(s.openActions), func(a okaygate.Action) bool { return a.State != state })
	switch len(found) {
	case 0:
		return okaygate.Action{}, "", fmt.Errorf("no request is %s", strings.ReplaceAll(string(state), "_", " "))
	case 1:
		return found[0], text, s.become(ctx, found[0].Customer)
	}
	s.openActions = nil // so that they are shown again
	return okaygate.Action{}, "", errors.New("several requests are waiting; add the number of one")
}

func (s *session) hasActionIn(state okaygate.ActionState) bool {
	return slices.ContainsFunc(s.openActions, func(a okaygate.Action) bool { return a.State == state })
}

func (s *session) receipts() error {
	all, err := s.shop.Receipts()
	if err == nil && len(all) == 0 {
		s.screen.line("shop", "No receipts yet.")
	}
	for _, r := range all {
		s.screen.line("shop", fmt.Sprintf("%s  %s  (%s)", r.ID, r.What, r.Key))
	}
	return err
}

func firstWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
