package turns

import (
	"errors"

	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/schema"
)

// This file deals with the differences between the prompt that a conversation is sent and the current tools.

// omitNulls removes from calls the nulls that a strict tool takes in place of absent arguments,
// so that gates, reviewers and backends see the arguments that the tool declares.
func omitNulls(offered model.Prompt, calls []model.Call) {
	for i, call := range calls {
		if strict := offered.StrictSchema(call.Name); strict != nil {
			calls[i].Input = schema.OmitNulls(strict, call.Input)
		}
	}
}

// replacePrompt gives a conversation the current prompt if the API refused a request that had an
// older one, and reports whether it did. The thinking so far is bound to the old prompt, so it is left out.
func (s *Service) replacePrompt(c *record.Conversation, refused model.Request, err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Code != model.BadRequest || c.Prompt == s.promptFor(c.Customer) {
		return false
	}
	c.Prompt, c.Concessions = s.promptFor(c.Customer), model.Concessions{ThinkingFrom: len(refused.History)}
	s.tel.Log.Warn("the API refused a request, so the conversation moves to the current instructions and tools", "conversation", c.ID, "error", failure)
	return true
}
