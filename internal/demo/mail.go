package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"mime"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/channel/email/inbound"
)

const (
	supportAddress  = "help@shop.example"
	customerAddress = "ada@customer.example"
	authservID      = "mx.shop.example"
	inboundSecret   = "the-sandbox-has-no-real-inbound-secret"

	maxMails     = 100 // that are kept
	maxMailBytes = 1 << 20
	replyWait    = 3 * time.Second
)

// A Mail is the sandbox's mail provider, with a page that is the customer's mailbox. It posts what is
// written there to a running okaygate, and takes the replies by SMTP. It passes no mail on.
type Mail struct {
	agentURL string
	arrived  chan struct{}

	mu    sync.Mutex
	mails []*inbound.Mail // newest first
}

// NewMail returns a provider for the okaygate at an address.
func NewMail(agentURL string) *Mail {
	return &Mail{agentURL: strings.TrimRight(agentURL, "/"), arrived: make(chan struct{}, 1)}
}

// Config returns the lines of okaygate.yaml that use the provider. They end inside the key customers.
func (m *Mail) Config(web, smtp net.Addr) string {
	return fmt.Sprintf(`public_url: %s
email:
  address: %s
  smtp: {url: "smtp://%s"}
  inbound_secret: %s
  authserv_id: %s
customers:
  by_email:
    http: {method: GET, url: "http://%s/mail/customers/{email}"}
    id: result.id`, m.agentURL, supportAddress, smtp, inboundSecret, authservID, web)
}

// Mount adds the page, and the look-up of customers, to a handler.
func (m *Mail) Mount(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	mux.Handle("GET /mail", onlyLoopback(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { m.page(w, nil) })))
	mux.Handle("POST /mail", onlyLoopback(http.NewCrossOriginProtection().Handler(http.HandlerFunc(m.write))))
	mux.HandleFunc("GET /mail/customers/"+customerAddress, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"id": shop.CustomerID})
	})
	mux.Handle("GET /mail/customers/", http.NotFoundHandler())
	return mux
}

var webLink = regexp.MustCompile(`https?://[^\s<>]+`)

func (m *Mail) page(w http.ResponseWriter, problem error) {
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	linked := func(text string) template.HTML {
		return template.HTML(webLink.ReplaceAllString(template.HTMLEscapeString(text), `<a href="$0" target="_blank">$0</a>`))
	}
	forged := func(mail *inbound.Mail) bool { return mail.From == customerAddress && mail.Verify(authservID) != nil }
	_ = template.Must(template.New("mail.html").Funcs(template.FuncMap{"linked": linked, "forged": forged}).ParseFS(web, "web/mail.html")).Execute(w, map[string]any{
		"Mails": m.all(), "Problem": problem, "Customer": customerAddress, "Support": supportAddress,
	})
}

func (m *Mail) write(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxMailBytes)
	from, dmarc, subject, thread := customerAddress, "pass", r.PostFormValue("subject"), ""
	switch r.PostFormValue("sender") {
	case "forged":
		dmarc = "fail"
	case "stranger":
		from = "eve@customer.example"
	}
	if all := m.all(); r.PostFormValue("reply") != "" && len(all) > 0 {
		subject, thread = all[0].Subject, "References: <"+strings.Join(all[0].Thread(), "> <")+">\r\n"
	}
	raw := fmt.Appendf(nil, "Authentication-Results: %s; dmarc=%s header.from=customer.example\r\nFrom: %s\r\nTo: %s\r\nSubject: %s\r\n"+
		"Message-ID: <%s@customer.example>\r\n%sContent-Type: text/plain; charset=utf-8\r\n\r\n%s\r\n",
		authservID, dmarc, from, supportAddress, mime.QEncoding.Encode("utf-8", subject), rand.Text(), thread, r.PostFormValue("text"))

	select {
	case <-m.arrived: // an earlier reply
	default:
	}
	m.keep(raw)
	if err := m.post(r.Context(), raw); err != nil {
		m.page(w, err)
		return
	}
	select {
	case <-m.arrived:
	case <-time.After(replyWait):
	}
	http.Redirect(w, r, "/mail", http.StatusSeeOther)
}

func (m *Mail) post(ctx context.Context, raw []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.agentURL+"/email/inbound", bytes.NewReader(raw))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+inboundSecret)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	if res.StatusCode != http.StatusAccepted {
		_ = res.Body.Close()
		return fmt.Errorf("%s answered %s", req.URL, res.Status)
	}
	return res.Body.Close()
}

func (m *Mail) all() []*inbound.Mail {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.mails)
}

func (m *Mail) keep(raw []byte) {
	mail, _ := inbound.Read(raw) // one that can't be read is shown with no text
	m.mu.Lock()
	defer m.mu.Unlock()
	m.mails = slices.Insert(m.mails[:min(len(m.mails), maxMails-1)], 0, mail)
}

// ServeSMTP takes mail until the listener is closed.
func (m *Mail) ServeSMTP(l net.Listener) {
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return smtpSink{m}, nil }))
	server.MaxMessageBytes, server.ReadTimeout, server.WriteTimeout = maxMailBytes, time.Minute, time.Minute
	_ = server.Serve(l) // if it fails, okaygate's log says that mail can't be sent
}

type smtpSink struct{ mail *Mail }

func (smtpSink) Mail(string, *smtp.MailOptions) error { return nil }
func (smtpSink) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (smtpSink) Reset()                               {}
func (smtpSink) Logout() error                        { return nil }

func (s smtpSink) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	s.mail.keep(raw)
	select {
	case s.mail.arrived <- struct{}{}:
	default:
	}
	return nil
}
