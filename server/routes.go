package server

import (
	"net/http"

	"github.com/okaygate/okaygate/internal/core/sealed"
)

const (
	livePath  = "/healthz"
	readyPath = "/readyz"
)

// route registers the API's routes. The signature of a private route's handler says who may call
// it.
func (h *Handler) route(cfg Config) http.Handler {
	const conflict = http.StatusConflict
	rt := newRouter(h)

	private(rt, route{
		pattern: "POST /v1/conversations", id: "startConversation", status: http.StatusCreated, forDecision: true, forBridge: true,
		summary: "Start a conversation, or get the open one with the same external_id",
	}, h.startConversation)
	private(rt, route{
		pattern: "GET /v1/conversations", id: "listConversations", errorStatuses: []int{http.StatusForbidden}, forDecision: true, forBridge: true,
		summary: "List chats, oldest first; a customer gets their own",
	}, h.listConversations)
	private(rt, route{
		pattern: "GET /v1/conversations/{id}", id: "getConversation", forDecision: true, forBridge: true,
		summary: "Read a conversation",
	}, h.getConversation)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/messages", id: "sendMessage", status: http.StatusAccepted, errorStatuses: []int{conflict}, forBridge: true,
		summary: "Send a message; a reviewer must have taken the conversation over",
	}, h.sendMessage)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/attachments", id: "uploadAttachment", status: http.StatusCreated, errorStatuses: []int{conflict}, forFile: true, forBridge: true,
		summary: "Upload a photo or a PDF, to send with a message",
	}, h.upload)
	private(rt, route{
		pattern: "GET /v1/attachments/{id}", id: "getAttachment", forFile: true, forBridge: true,
		summary: "Download a file, as its customer or a reviewer",
	}, h.download)
	private(rt, route{
		pattern: "GET /v1/conversations/{id}/events", id: "streamEvents", forBridge: true,
		summary: "Follow a conversation's events",
	}, h.streamEvents)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/handover", id: "handOver", errorStatuses: []int{conflict}, forDecision: true, forBridge: true,
		summary: "Ask for a person, whatever the model is doing",
	}, h.handOver)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/takeover", id: "takeOver", errorStatuses: []int{conflict},
		summary: "Take a conversation from the model, or from a colleague",
	}, h.takeOver)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/release", id: "release", errorStatuses: []int{conflict},
		summary: "Give a conversation back to the model",
	}, h.release)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/close", id: "closeConversation", errorStatuses: []int{conflict},
		summary: "Close a conversation for good; its open actions go on",
	}, h.closeConversation)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/notes", id: "addNote", status: http.StatusCreated, errorStatuses: []int{conflict},
		summary: "Add a note that only reviewers see",
	}, h.addNote)

	private(rt, route{
		pattern: "GET /v1/tools", id: "listTools",
		summary: "List the tools that the caller may call",
	}, h.listTools)
	private(rt, route{
		pattern: "POST /v1/calls", id: "call", errorStatuses: []int{http.StatusNotFound, conflict},
		summary: "Call a tool through its gate; a write that must wait is pending, and runs by itself once it is approved",
	}, h.call)

	private(rt, route{
		pattern: "GET /v1/confirmations", id: "listConfirmations", forDecision: true,
		summary: "List the actions that wait for this customer to confirm them",
	}, h.listConfirmations)
	private(rt, route{
		pattern: "GET /v1/actions", id: "listActions",
		summary: "List actions, oldest first",
	}, h.listActions)
	private(rt, route{
		pattern: "GET /v1/actions/{id}", id: "getAction", forDecision: true,
		summary: "Read an action, or wait for its outcome",
	}, h.getAction)
	private(rt, route{
		pattern: "POST /v1/actions/{id}/decisions", id: "decide", errorStatuses: []int{http.StatusForbidden, conflict}, forDecision: true,
		summary: "Confirm or withdraw an action, as its customer; approve, edit or reject it, as a reviewer; withdraw it, as the agent that asked",
	}, h.decide)
	private(rt, route{
		pattern: "POST /v1/actions/{id}/questions", id: "askCustomer", errorStatuses: []int{conflict},
		summary: "Ask the customer about an action that waits for review, without taking its conversation over",
	}, h.askCustomer)
	private(rt, route{
		pattern: "POST /v1/actions/{id}/resolution", id: "resolve", errorStatuses: []int{conflict}, forBackend: true,
		summary: "Say how an unknown or accepted action ended; the backend's token may do so for an accepted one",
	}, h.resolve)
	private(rt, route{
		pattern: "GET /v1/calls/{id}", id: "getCall",
		summary: "Read the call that an evidence locator or a warning names",
	}, h.getCall)

	private(rt, route{pattern: "GET /v1/pause", id: "getPause", summary: "Ask whether writes are paused"}, h.getPause)
	private(rt, route{pattern: "PUT /v1/pause", id: "setPause", summary: "Pause or resume all writes"}, h.setPause)
	if cfg.Metrics != nil {
		private(rt, route{pattern: "GET /metrics", id: "getMetrics", summary: "Read the metrics"}, serveMetrics(cfg.Metrics))
	}

	h.routeGuests(rt)

	for pattern, handler := range sealed.Unwrap(h.agent).Channels.Routes() {
		rt.mux.Handle(pattern, asChannel(handler))
	}

	h.routeMCP(rt.mux, cfg.Origins)

	h.routeInbox(rt.mux, cfg.OIDC)

	h.routeChat(rt)

	var document []byte
	public(rt, route{pattern: "GET " + livePath, id: "getHealth", summary: "Ask whether the process is up"}, h.live)
	public(rt, route{pattern: "GET " + readyPath, id: "getReadiness", summary: "Ask whether to send requests here"}, h.ready)
	public(rt, route{pattern: "GET /openapi.json", id: "getOpenAPI", summary: "Read this document"}, serveDocument(&document))
	document = finishDocument(rt.api.OpenAPI(), h.maxText)
	return rt
}
