package server

import (
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/turns"
)

// keywords are JSON Schema keywords with their values.
type keywords = map[string]any

// describeLimits adds the rules that the agent enforces. Huma writes a schema's extensions to the
// document but does not check them, so a caller still gets the agent's own error.
func describeLimits(doc *huma.OpenAPI, maxText int) {
	text := keywords{"maxLength": maxText}
	object := keywords{"type": huma.TypeObject, "additionalProperties": true}
	for schema, fields := range map[string]map[string]keywords{
		"NewMessage":  {"text": text, "attachments": {"maxItems": attachment.MaxFiles, "uniqueItems": true}},
		"NewNote":     {"text": {"minLength": 1, "maxLength": min(maxText, record.MaxNoteChars), "pattern": `\S`}},
		"NewQuestion": {"text": {"minLength": 1, "maxLength": min(maxText, action.MaxQuestionChars), "pattern": `\S`}},
		"Choice":      {"digest": {"minLength": 1}, "reason": text, "arguments": object},
		"Resolution":  {"note": text},
		"NewPause":    {"reason": text},
		"NewCall":     {"tool": {"minLength": 1, "maxLength": 255}, "reason": text},
		"ToolInfo":    {"input": object},
		"Action":      {"arguments": object},
		"ActionData":  {"arguments": object},
	} {
		for field, rules := range fields {
			doc.Components.Schemas.Map()[schema].Properties[field].Extensions = rules
		}
	}
	for _, op := range operations(doc) {
		for _, parameter := range op.Parameters {
			if parameter.Name == "Idempotency-Key" {
				parameter.Schema.Extensions = keywords{"maxLength": turns.MaxKey}
			}
		}
	}
}

// describeLeniency says where huma's schemas are too strict. The server reads an empty query
// parameter, or a null in an optional field, as if it were absent. And anything but a request may
// gain fields, which must not break a generated client.
func describeLeniency(doc *huma.OpenAPI) {
	var requests []*huma.Schema
	for _, op := range operations(doc) {
		for _, parameter := range op.Parameters {
			parameter.AllowEmptyValue = parameter.In == "query"
		}
		if op.RequestBody != nil {
			requests = append(requests, doc.Components.Schemas.SchemaFromRef(op.RequestBody.Content[jsonType].Schema.Ref))
		}
	}
	for _, s := range doc.Components.Schemas.Map() {
		if !slices.Contains(requests, s) {
			s.AdditionalProperties = nil
			continue
		}
		for name, field := range s.Properties {
			field.Nullable = field.Type != "" && !slices.Contains(s.Required, name)
		}
	}
}

func operations(doc *huma.OpenAPI) (all []*huma.Operation) {
	for _, item := range doc.Paths {
		all = append(all, item.Get, item.Post, item.Put, item.Patch, item.Delete)
	}
	return slices.DeleteFunc(all, func(op *huma.Operation) bool { return op == nil })
}
