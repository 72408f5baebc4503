package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-smtp"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/email"
	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/testutil/mailtest"
)

const (
	inboundSecret = "a-dummy-inbound-secret-of-32-bytes"
	dmarcPass     = "Authentication-Results: mx.shop.example; dmarc=pass header.from=mail.example\n"
	fromAnn       = dmarcPass + "From: Ann <" + annsAddress + ">\n"
)

var (
	mailedCode = regexp.MustCompile(`[A-Z]{3}-[A-Z]{3}-[A-Z]{3}`)
	mailedLink = regexp.MustCompile(`https://support\.example/desk/confirm/\S+`)
)

// A mailRig has the email channel. Its public address has a path, as behind a proxy.
type mailRig struct {
	*rig
	servers  *mailtest.Server
	routes   *http.ServeMux
	routesOf *okaygate.Agent
	settings email.Config
	ids      atomic.Int64
}

func newMailRig(t *testing.T, change ...func(*mailRig)) *mailRig {
	m := &mailRig{}
	newRig(t, func(r *rig) {
		m.rig, r.cfg.PublicURL = r, "https://support.example/desk"
		m.servers = mailtest.New(t, mailtest.Options{Refuse: func(step, to string) error {
			if step == "RCPT" && strings.HasPrefix(to, "gone@") {
				return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "No such user"}
			}
			return nil
		}})
		m.settings = email.Config{
			Address: "Acme <" + mailtest.Username + ">", InboundSecret: inboundSecret, AuthservID: "mx.shop.example",
			SMTP: email.Account{URL: m.servers.SMTPURL, Username: mailtest.Username, Password: mailtest.Password},
			FindCustomer: func(_ context.Context, address string) (string, error) {
				return map[string]string{annsAddress: ann.ID}[address], nil
			},
		}
		for _, f := range change {
			f(m)
		}
		if r.cfg.Channels == nil {
			r.cfg.Channels = []okaygate.Channel{must(email.New(m.settings))}
		}
	}).chat(ann) // so that her claims are known
	return m
}

// newMailboxRig returns a rig that fetches mail by IMAP, once it has had its first look at the mailbox.
func newMailboxRig(t *testing.T, change ...func(*mailRig)) *mailRig {
	m := newMailRig(t, append(change, func(m *mailRig) {
		token := func(context.Context) (string, error) { return mailtest.Token, nil }
		m.settings.InboundSecret, m.settings.IMAP = "", email.Account{URL: m.servers.IMAPURL, Username: mailtest.Username, Token: token}
	})...)
	m.awaitCursor("uid")
	return m
}

// awaitCursor waits until the mailbox's cursor contains a text.
func (m *mailRig) awaitCursor(part string) {
	m.t.Helper()
	m.eventually("the cursor has "+part, func() bool {
		return strings.Contains(must(sealed.Unwrap(m.Agent).Channels.Cursor(m.ctx, identity.Email)), part)
	})
}

func (m *mailRig) serve(r *http.Request) *httptest.ResponseRecorder {
	if m.routesOf != m.Agent {
		m.routes, m.routesOf = http.NewServeMux(), m.Agent
		for pattern, handler := range sealed.Unwrap(m.Agent).Channels.Routes() {
			m.routes.Handle(pattern, handler)
		}
	}
	w := httptest.NewRecorder()
	http.StripPrefix("/desk", m.routes).ServeHTTP(w, r)
	return w
}

func (m *mailRig) postRaw(raw string, headers ...string) int {
	r := httptest.NewRequestWithContext(m.ctx, "POST", "/desk/email/inbound", strings.NewReader(raw))
	r.Header.Set("Authorization", "Bearer "+inboundSecret)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return m.serve(r).Code
}

// compose gives a mail a new ID.
func (m *mailRig) compose(header, body string) string {
	return fmt.Sprintf("%sMessage-ID: <%d@mail.example>\n\n%s\n", header, m.ids.Add(1), body)
}

func (m *mailRig) write(header, body string, replies ...claudetest.Reply) {
	m.t.Helper()
	m.api.Script(replies...)
	equal(m.t, "the status", m.postRaw(m.compose(header, body)), http.StatusAccepted)
}

// A sentMail is one of ours.
type sentMail struct {
	*inbound.Mail
	mailtest.Sent
}

func (m *mailRig) next() sentMail {
	sent := m.servers.Next()
	return sentMail{must(inbound.Read(sent.Raw)), sent}
}

func (s sentMail) code() string     { return mailedCode.FindString(s.FullText) }
func (s sentMail) link() string     { return mailedLink.FindString(s.FullText) }
func (s sentMail) answered() string { return "In-Reply-To: <" + s.ID + ">\n" }

func (s sentMail) quoted() string {
	return "\n\nOn 3 May 2026 at 10:15, Acme <help@shop.example> wrote:\n> " + strings.ReplaceAll(s.FullText, "\n", "\n> ")
}

func (m *mailRig) submit(link, code, decision string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(m.ctx, "POST", link, strings.NewReader(url.Values{"code": {code}, "decision": {decision}}.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return m.serve(r)
}

// byMail returns the conversations that mail has started, oldest first, once each is idle.
func (m *mailRig) byMail() (all []okaygate.Conversation) {
	for _, listed := range must(m.Conversations(m.ctx, sam, okaygate.ConversationFilter{})) {
		if c := must(m.Wait(m.ctx, sam, listed.ID)); len(c.Messages) > 0 {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b okaygate.Conversation) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// latest returns the newest conversation as JSON, with all that staff see.
func (m *mailRig) latest() string {
	all := m.byMail()
	return string(must(json.Marshal(all[len(all)-1])))
}

// unsent reports whether no mail has gone, or is about to.
func (m *mailRig) unsent() bool {
	m.byMail()
	m.pending(func(all []okaygate.Delivery) bool { return len(all) == 0 })
	return m.servers.Waiting() == 0
}
