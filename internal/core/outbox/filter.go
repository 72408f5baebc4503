package outbox

import (
	"fmt"
	"slices"
)

// A Filter lists the types of event that a sink wants. An empty filter accepts every type
// but [MessageCreated], which carries what people wrote.
type Filter []Type

// NewFilter returns an error if one of the names is not a type of event.
func NewFilter(names []string) (f Filter, err error) {
	for _, name := range names {
		if !slices.Contains(Types(), Type(name)) {
			return nil, fmt.Errorf("there is no event %q; use one of %v", name, Types())
		}
		f = append(f, Type(name))
	}
	return f, nil
}

// Encode implements [Sink.Encode]. It queues the [Event.Body] of each event that the filter accepts.
func (f Filter) Encode(e Event) (Payload, bool) {
	switch named := slices.Contains(f, e.Type); {
	case named && e.Type == MessageCreated:
		return Payload{Body: e.Body(), Thread: e.Conversation.ID}, true
	case named, len(f) == 0 && e.Type != MessageCreated && e.Type != Questioned:
		return Payload{Body: e.Body()}, true
	}
	return Payload{}, false
}
