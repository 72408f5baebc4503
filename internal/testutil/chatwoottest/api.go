package chatwoottest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const maxContent = 150_000

var (
	liquid  = regexp.MustCompile(`\{\{|\{%`)
	mention = regexp.MustCompile(`\(mention://(user|team)/\d+/.+?\)`)
	image   = regexp.MustCompile(`(^|[^\\])!\[`)
)

// A call is the body of any request that a bot may make.
type call struct {
	Status      string `json:"status"`
	Content     string `json:"content"`
	MessageType string `json:"message_type"`
	Private     bool   `json:"private"`
	ContentType string `json:"content_type"`
	Attributes  struct {
		Items []Item `json:"items"`
	} `json:"content_attributes"`
}

func (s *Server) routes() http.Handler {
	const conversation = "POST /api/v1/accounts/{account}/conversations/{id}/"
	mux := http.NewServeMux()
	mux.Handle(conversation+"messages", s.api("messages", s.createMessage))
	mux.Handle(conversation+"toggle_status", s.api("toggle_status", s.toggleStatus))
	mux.HandleFunc("GET /rails/active_storage/blobs/redirect/{key}/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, s.storage.URL+"/"+r.PathValue("key"), http.StatusFound)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("chatwoottest: a bot may not %s %s", r.Method, r.URL.Path)
		answer(w, http.StatusUnauthorized, Event{"error": "not for bots"})
	})
	return mux
}

func (s *Server) api(route string, handle func(*Conversation, call) (Event, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.now = s.now.Add(time.Millisecond)

		var body call
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&body)
		id, _ := strconv.Atoi(r.PathValue("id"))
		status := 0
		switch {
		case r.Header.Get("Api-Access-Token") != Token, r.PathValue("account") != strconv.Itoa(Account): // nginx drops a name with underscores
			status = http.StatusUnauthorized
		case id < 1 || id > len(s.conversations):
			status = http.StatusNotFound
		case err != nil || r.Header.Get("Content-Type") != "application/json":
			s.t.Errorf("chatwoottest: the body for %s is not as documented: %v", route, err)
			status = http.StatusBadRequest
		case s.intercept != nil:
			status = s.intercept(route, body.Content)
		}
		if status != 0 {
			answer(w, status, Event{"error": http.StatusText(status)})
			return
		}
		reply, err := handle(s.conversations[id-1], body)
		if err != nil {
			s.t.Errorf("chatwoottest: %s: %v", route, err)
			answer(w, http.StatusUnprocessableEntity, Event{"error": err.Error()})
			return
		}
		answer(w, http.StatusOK, reply)
	}
}

func answer(w http.ResponseWriter, status int, body Event) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// createMessage also refuses content that Chatwoot would take, but would not treat as mere text.
func (s *Server) createMessage(c *Conversation, body call) (Event, error) {
	m := &Message{Type: "outgoing", Sender: "agent_bot", Content: body.Content, Private: body.Private, Items: body.Attributes.Items}
	switch contentType := cmp.Or(body.ContentType, "text"); {
	case cmp.Or(body.MessageType, m.Type) != m.Type:
		return nil, fmt.Errorf("a bot can't make a message of the type %q", body.MessageType)
	case contentType != m.contentType():
		return nil, fmt.Errorf("the content type is %q, and there are %d items", contentType, len(m.Items))
	case len(m.Items) > 0 && c.inbox != Widget:
		return nil, fmt.Errorf("an inbox of the type %s may not show buttons", c.inbox)
	case slices.ContainsFunc(m.Items, func(i Item) bool { return i.Title == "" || i.Value == "" }):
		return nil, fmt.Errorf("an item is incomplete: %v", m.Items)
	case strings.TrimSpace(m.Content) == "", utf8.RuneCountInString(m.Content) > maxContent:
		return nil, fmt.Errorf("the content has %d characters", utf8.RuneCountInString(m.Content))
	case liquid.MatchString(m.Content), mention.MatchString(m.Content), image.MatchString(m.Content):
		return nil, fmt.Errorf("the content has a template, a mention or an image: %.200q", m.Content)
	}
	s.echo(c.add(m))
	return Event{"id": m.ID, "content": m.Content, "conversation_id": c.ID, "message_type": 1, "created_at": s.now.Unix(), "private": m.Private}, nil
}

func (s *Server) toggleStatus(c *Conversation, body call) (Event, error) {
	if !slices.Contains([]string{"open", "resolved", "pending", "snoozed"}, body.Status) {
		return nil, fmt.Errorf("%q is no status", body.Status)
	}
	s.echo(c.setStatus(body.Status)...)
	return Event{"meta": Event{}, "payload": Event{"success": true, "conversation_id": c.ID, "current_status": c.status}}, nil
}

// serveFile is the object store, which is on another origin.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(fmt.Sprint(r.Header, r.URL), Token) {
		s.t.Errorf("chatwoottest: the bot's token was sent to the object store")
	}
	var f File
	key := strings.TrimPrefix(r.URL.Path, "/")
	s.locked(func() {
		f = s.files[key]
		uploaded := f
		uploaded.Late = false
		s.files[key] = uploaded
	})
	switch {
	case f.Hangs:
		<-r.Context().Done()
	case f.Late || f.Data == nil:
		http.NotFound(w, r)
	default:
		_, _ = w.Write(f.Data)
	}
}
