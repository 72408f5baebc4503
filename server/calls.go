package server

import (
	"context"
	"encoding/json"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/sealed"
)

type toolList struct {
	Items []okaygate.ToolInfo `json:"items"`
}

func (h *Handler) listTools(_ context.Context, by okaygate.Caller, _ *struct{}) (*reply[toolList], error) {
	return newReply(toolList{h.agent.Tools(by)}, nil)
}

type newCall struct {
	Tool         string          `json:"tool"`
	Arguments    json.RawMessage `json:"arguments,omitzero" doc:"An object that fits the tool's input. The default is {}."`
	Reason       string          `json:"reason,omitzero" doc:"Reviewers see it as the caller's own words."`
	Customer     string          `json:"customer,omitzero" doc:"From a reviewer: the customer to act for."`
	Conversation string          `json:"conversation,omitzero" doc:"From a reviewer: the conversation to act in."`
}

type callInput struct {
	Customer string `header:"Okaygate-Customer" doc:"With an agent's key: the ID of the customer that it acts for."`
	Key      string `header:"Idempotency-Key" doc:"The same key, tool and arguments get the same call again."`
	Body     newCall
}

// A callAnswer is the answer to a call, over REST and over MCP.
type callAnswer struct {
	okaygate.CallResult
	ConfirmURL string `json:"confirm_url,omitzero" doc:"Where the customer signs in and confirms, while the action waits for that."`
}

func (h *Handler) call(ctx context.Context, by okaygate.Caller, in *callInput) (*reply[callAnswer], error) {
	result, err := h.agent.Call(ctx, by, okaygate.CallRequest{
		Tool: in.Body.Tool, Arguments: in.Body.Arguments, Reason: in.Body.Reason, IdempotencyKey: in.Key,
		Customer: in.Body.Customer, Conversation: in.Body.Conversation,
	})
	return newReply(h.answer(result), err)
}

// answer adds the link at which the customer can confirm.
func (h *Handler) answer(result okaygate.CallResult) callAnswer {
	answer := callAnswer{CallResult: result}
	if a := result.Action; a != nil && a.State == okaygate.AwaitingCustomer {
		answer.ConfirmURL = sealed.Unwrap(h.agent).Turns.ConfirmURL(a.ID)
	}
	return answer
}
