package server

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/action"
)

const schemaPrefix = "#/components/schemas/"

func newDocument() *huma.OpenAPI {
	schemas := huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[okaygate.ConversationState](), reflect.TypeFor[conversationStates]())
	schemas.RegisterTypeAlias(reflect.TypeFor[okaygate.ActionState](), reflect.TypeFor[actionStates]())
	schemas.RegisterTypeAlias(reflect.TypeFor[action.State](), reflect.TypeFor[actionStates]())
	schemas.RegisterTypeAlias(reflect.TypeFor[okaygate.Ruling](), reflect.TypeFor[rulings]())
	schemas.RegisterTypeAlias(reflect.TypeFor[okaygate.Verdict](), reflect.TypeFor[verdicts]())
	schemas.RegisterTypeAlias(reflect.TypeFor[okaygate.Role](), reflect.TypeFor[roles]())
	schemas.RegisterTypeAlias(reflect.TypeFor[okaygate.Status](), reflect.TypeFor[turnStatuses]())
	schemas.RegisterTypeAlias(reflect.TypeFor[okaygate.CallStatus](), reflect.TypeFor[callStatuses]())
	schemas.RegisterTypeAlias(reflect.TypeFor[okaygate.Effect](), reflect.TypeFor[effects]())
	return &huma.OpenAPI{
		Info: &huma.Info{
			Title: "okaygate", Version: "1",
			Description: "Conversations with a support agent, and the approval of the actions that result from them.",
		},
		Servers: []*huma.Server{{URL: ".", Description: "Beside this document, under any prefix."}},
		Components: &huma.Components{
			Schemas: schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"customer":      {Type: "http", Scheme: "bearer", BearerFormat: "JWT", Description: "Its sub, or the configured claim, is the customer's ID, and exp is required. A guest's token from POST /v1/guests is accepted too."},
				"reviewer":      {Type: "http", Scheme: "bearer", Description: "From: okaygate reviewer add NAME"},
				"agent":         {Type: "http", Scheme: "bearer", Description: "From: okaygate agent add NAME. Send the header Okaygate-Customer with it."},
				"customerAgent": {Type: "http", Scheme: "bearer", BearerFormat: "JWT", Description: "A customer's token whose scope includes okaygate:propose."},
				"backend":       {Type: "http", Scheme: "bearer", Description: "The config's backend_token. The reply has only the action's id and state."},
			},
		},
	}
}

// These types list the enum values of types in package okaygate, which does not import huma.
type (
	conversationStates string
	actionStates       string
	rulings            string
	verdicts           string
	roles              string
	turnStatuses       string
	callStatuses       string
	effects            string
)

func (conversationStates) Schema(huma.Registry) *huma.Schema {
	return enum(okaygate.Idle, okaygate.Working, okaygate.WaitingCustomer, okaygate.WithHuman, okaygate.Closed)
}

func (actionStates) Schema(huma.Registry) *huma.Schema {
	return enum(okaygate.AwaitingCustomer, okaygate.AwaitingReview, okaygate.Approved, okaygate.Running, okaygate.Accepted, okaygate.Unknown,
		okaygate.Succeeded, okaygate.Failed, okaygate.Denied, okaygate.Rejected, okaygate.Withdrawn, okaygate.Expired)
}

func (rulings) Schema(huma.Registry) *huma.Schema {
	return enum(okaygate.Allow, okaygate.Confirm, okaygate.Review, okaygate.Deny)
}

func (verdicts) Schema(huma.Registry) *huma.Schema { return enum(okaygate.Approve, okaygate.Reject) }

func (roles) Schema(huma.Registry) *huma.Schema {
	return enum(okaygate.RoleCustomer, okaygate.RoleAgent, okaygate.RoleStaff, okaygate.RoleNotice)
}

func (turnStatuses) Schema(huma.Registry) *huma.Schema {
	return enum(okaygate.StatusCompleted, okaygate.StatusNeedsReview, okaygate.StatusRefused, okaygate.StatusFailed)
}

func (callStatuses) Schema(huma.Registry) *huma.Schema {
	return enum(okaygate.CallSucceeded, okaygate.CallPending, okaygate.CallDenied, okaygate.CallInvalid, okaygate.CallFailed)
}

func (effects) Schema(huma.Registry) *huma.Schema {
	return enum(okaygate.EffectRead, okaygate.EffectWrite)
}

func enum[T ~string](values ...T) *huma.Schema {
	s := &huma.Schema{Type: huma.TypeString}
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return s
}

func security[Who any]() (anyOf []map[string][]string) {
	for _, kind := range kindsOf[Who]() {
		anyOf = append(anyOf, map[string][]string{kind: {}})
	}
	return anyOf
}

// errorResponses describes an operation's errors. By default, huma would list a 500.
func errorResponses(doc *huma.OpenAPI, op huma.Operation) map[string]*huma.Response {
	list := append([]int{http.StatusServiceUnavailable}, op.Errors...)
	if len(op.Security) > 0 {
		list = append(list, http.StatusUnauthorized, http.StatusUnprocessableEntity)
	}
	if slices.ContainsFunc(op.Security, func(by map[string][]string) bool { return by["reviewer"] == nil && by["backend"] == nil }) {
		list = append(list, http.StatusTooManyRequests)
	}
	if len(op.Security) > 0 {
		list = append(list, http.StatusForbidden)
	}
	if strings.Contains(op.Path, "{id}") {
		list = append(list, http.StatusNotFound)
	}
	if op.Method != http.MethodGet {
		list = append(list, http.StatusBadRequest, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge)
	}
	responses := map[string]*huma.Response{}
	for _, status := range list {
		refusal := &huma.Response{Description: http.StatusText(status), Content: content(problemType, schemaOf(doc, problem{}))}
		if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
			refusal.Headers = map[string]*huma.Header{"Retry-After": {Description: "Seconds to wait.", Schema: &huma.Schema{Type: huma.TypeInteger}}}
		}
		if status == http.StatusUnauthorized {
			refusal.Headers = map[string]*huma.Header{"WWW-Authenticate": {Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
		}
		responses[strconv.Itoa(status)] = refusal
	}
	return responses
}

// finishDocument adds what huma can't infer from Go types, and returns the JSON.
func finishDocument(doc *huma.OpenAPI, maxText int) []byte {
	describeStream(doc)
	describeWebhooks(doc)
	describeLimits(doc, maxText)
	describeLeniency(doc)

	schemas := doc.Components.Schemas.Map()
	for _, s := range schemas {
		for _, field := range s.Properties {
			field.Nullable = field.Nullable && field.Type != huma.TypeArray
		}
	}
	describeFiles(doc)
	conversation := schemas["Conversation"].Properties
	conversation["result"] = &huma.Schema{OneOf: []*huma.Schema{conversation["result"], {Type: "null"}}}

	sent := doc.Paths["/v1/conversations/{id}/messages"].Post.Responses
	whole, minimal := schemaOf(doc, okaygate.Conversation{}), schemaOf(doc, okaygate.Message{})
	sent["200"] = &huma.Response{Description: "With wait: no turn is in progress", Content: content(jsonType, whole)}
	doc.Paths["/v1/conversations"].Post.Responses["200"] = &huma.Response{Description: "The open conversation that has this external_id", Content: content(jsonType, whole)}
	sent["202"].Description = "The conversation, or with Prefer: return=minimal only the message"
	sent["202"].Content = content(jsonType, &huma.Schema{OneOf: []*huma.Schema{whole, minimal}})

	for path, media := range map[string]map[string]*huma.MediaType{
		"/metrics":      content("text/plain", &huma.Schema{Type: huma.TypeString}),
		"/openapi.json": content(jsonType, &huma.Schema{Type: huma.TypeObject}),
	} {
		if item := doc.Paths[path]; item != nil {
			item.Get.Responses["200"].Content = media
		}
	}

	text, err := json.Marshal(doc)
	if err != nil {
		panic(err) // the document depends on no input
	}
	return text
}

func schemaOf(doc *huma.OpenAPI, v any) *huma.Schema {
	return doc.Components.Schemas.Schema(reflect.TypeOf(v), true, "")
}

func content(mediaType string, s *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: s}}
}

// serveDocument takes a pointer because the document describes its own route.
func serveDocument(document *[]byte) func(context.Context, *struct{}) (*huma.StreamResponse, error) {
	return func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return rawResponse(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", jsonType)
			_, _ = w.Write(*document) // it fails only if the client has disconnected
		}), nil
	}
}
