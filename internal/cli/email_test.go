package cli_test

import (
	"bufio"
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/channel/email/transport"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/mailtest"
)

var (
	mailedCode = regexp.MustCompile(`[A-Z]{3}-[A-Z]{3}-[A-Z]{3}`)
	mailedLink = regexp.MustCompile(`/confirm/\w+/code`)
)

func postForm(t *testing.T, to string, form url.Values) string {
	t.Helper()
	return request(t, "POST", to, "", form.Encode(), 200, "Content-Type", "application/x-www-form-urlencoded")
}

type memoryCursor struct{ value string }

func (c *memoryCursor) Load(context.Context) (string, error) { return c.value, nil }

func (c *memoryCursor) Swap(_ context.Context, _, next string) (bool, error) {
	c.value = next
	return true, nil
}

// watchMailbox returns a function that waits for a new mail with some text.
func watchMailbox(t *testing.T, account transport.Account) func(text string) *inbound.Mail {
	mails, ready := make(chan *inbound.Mail, 100), make(chan struct{})
	var watching sync.WaitGroup
	t.Cleanup(watching.Wait)
	started := sync.OnceFunc(func() { close(ready) })
	watching.Go(func() {
		assert.Must(transport.NewMailbox(account)).Watch(t.Context(), transport.Watch{
			Cursors: &memoryCursor{}, MaxSize: inbound.MaxSize, Poll: 200 * time.Millisecond, Report: func(error) { started() },
			Handle: func(_ context.Context, msg transport.Message) error {
				mails <- assert.Must(inbound.Read(msg.Raw))
				return nil
			},
		})
	})
	<-ready
	return func(text string) *inbound.Mail {
		t.Helper()
		for timeout := time.After(hangTimeout); ; {
			select {
			case m := <-mails:
				if strings.Contains(m.FullText, text) {
					return m
				}
			case <-timeout:
				t.Fatalf("no mail came with %q", text)
			}
		}
	}
}

func TestARefundByMailThroughPostfixAndDovecot(t *testing.T) {
	p, servers := shopProject(t, ""), mailtest.NewReal(t)
	customers := p.listen(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"id":"`+shop.CustomerID+`"}`)
	}))
	login := fmt.Sprintf("username: %s, password: %s", mailtest.Username, mailtest.Password)
	p.write("okaygate.yaml", strings.Replace(p.read("okaygate.yaml"), "\ncustomers:\n",
		"\ncustomers:\n  by_email: {http: {method: GET, url: '"+customers+"/{email}'}, id: result.id}\n", 1)+
		fmt.Sprintf("public_url: https://support.example\nemail: {address: %s, authserv_id: mx.shop.example, smtp: {url: '%s', %s}, imap: {url: '%s', %[3]s}}\n",
			mailtest.Username, servers.SMTPURL, login, servers.IMAPURL))
	reviewer := p.ok("reviewer", "add", "sam")

	account := transport.Account{URL: servers.SMTPURL, Username: mailtest.Customer, Password: mailtest.Password}
	sender := assert.Must(transport.NewSender(account))
	write := func(from, id, text string) {
		raw := "Authentication-Results: mx.shop.example; dmarc=pass header.from=customer.example\r\n" +
			"From: " + from + "\r\nSubject: My order\r\nMessage-ID: <" + id + ">\r\n\r\n" + text + "\r\n"
		assert.Equal(t, "sending", sender.Send(t.Context(), mailtest.Customer, mailtest.Username, []byte(raw)), nil)
	}
	account.URL = servers.IMAPURL
	await := watchMailbox(t, account)

	n := p.serve()
	waitUntil(t, "the mailbox has been seen", func() bool { return strings.Contains(n.storeFiles(), "uidvalidity") })
	p.api.Script(refund("9000"))
	write(mailtest.Customer, "first@customer.example", "Please refund $90.")
	asked := await("Please confirm: Refund 90.00 USD on order 1002")
	page, form := n.url+mailedLink.FindString(asked.FullText), url.Values{"code": {mailedCode.FindString(asked.FullText)}}
	inOrder(t, request(t, "GET", page, "", "", 200), `name="code"`)
	inOrder(t, postForm(t, page, form), "Refund 90.00 USD", "Confirm")
	form.Set("decision", "confirm")
	inOrder(t, postForm(t, page, form), "Waiting for our team to review")
	await("Waiting for our team to review")
	waitUntil(t, "the outbox is empty", func() bool { return !strings.Contains(p.ok("deliveries", "list"), "channel.reply") })

	a := decode[okaygate.Action](request(t, "GET", n.url+"/v1/actions/"+path.Base(path.Dir(page)), reviewer, "", 200))
	assert.Equal(t, "kill -9", n.cmd.Process.Kill(), nil)
	_ = n.cmd.Wait() // it was killed
	p.ok("actions", "approve", a.ID, "--digest", a.Digest, "--as", "sam")
	write(mailtest.Bouncing, "second@customer.example", "Hello.") // while nothing is running
	n = p.serve()
	done := await("Done: Refund 90.00 USD on order 1002")
	assert.Equal(t, "its thread", done.Subject+" "+done.InReplyTo, "Re: My order first@customer.example")

	waitUntil(t, "the bounce shows", func() bool {
		return strings.Contains(request(t, "GET", n.url+"/v1/conversations?state="+string(okaygate.WithHuman), reviewer, "", 200), "it bounced")
	})
	assert.Equal(t, "receipts", strings.Join(p.receipts(), "; "), "Refunded $90.00 on order 1002")
}

// storeFiles returns the bytes of the SQLite store.
func (p *project) storeFiles() string { return p.read("okaygate.db") + p.read("okaygate.db-wal") }

func TestSmokeTriesTheLoginsAndNoCommandButServeReadsMail(t *testing.T) {
	servers := mailtest.New(t, mailtest.Options{})
	p := shopProject(t, fmt.Sprintf("public_url: https://support.example\nemail:\n  address: %[1]s\n"+
		"  smtp: {url: '%[2]s', username: %[1]s, password: %[4]s}\n  imap: {url: '%[3]s', username: %[1]s, password: '${PASSWORD:-wrong}'}\n",
		mailtest.Username, servers.SMTPURL, servers.IMAPURL, mailtest.Password))
	_, notes := p.exits(0, "check")
	inOrder(t, notes, "Nobody who writes by email will count as a customer")
	p.fails(1, "refused the login", "smoke", "--customer", shop.CustomerID)

	p.set("PASSWORD", mailtest.Password)
	p.api.Respond(func(claudetest.Request) claudetest.Reply {
		servers.Deliver("From: " + mailtest.Customer + "\n\nHello.\n")
		return claudetest.Say("Noted.")
	})
	_, notes = p.exits(0, "smoke", "--customer", shop.CustomerID)
	inOrder(t, notes, "The logins for email work")
	reviewer := p.ok("reviewer", "add", "sam")
	assert.Lacks(t, "the store", p.read("okaygate.db"), "uidvalidity")
	assert.Equal(t, "mails that were fetched", servers.Downloads(), 0)

	for password, outcome := range map[string]string{mailtest.Password: "ok", "wrong": "failed"} {
		p.set("PASSWORD", password)
		n := p.serve()
		waitUntil(t, "a read of the mailbox is counted as "+outcome, func() bool {
			return strings.Contains(request(t, "GET", n.url+"/metrics", reviewer, "", 200), `okaygate_mailbox_reads_total{outcome="`+outcome)
		})
	}
}

func TestEmailInTheSandbox(t *testing.T) {
	p, api := emptyProject(t), freeAddress()
	p.ok("init")
	sandbox := &node{project: p, cmd: p.command("sandbox", "--listen", "127.0.0.1:0", "--mail", "--smtp", "127.0.0.1:0", "--agent", "http://"+api)}
	lines := bufio.NewScanner(assert.Must(sandbox.cmd.StdoutPipe()))
	assert.Equal(t, "starting", sandbox.cmd.Start(), nil)
	t.Cleanup(func() { _ = sandbox.cmd.Process.Kill(); _ = sandbox.cmd.Wait() })
	var printed string
	for !strings.Contains(printed, "Then run") && lines.Scan() {
		printed += lines.Text() + "\n"
	}
	base := regexp.MustCompile(`http://[\d.:]+`).FindString(printed)
	inOrder(t, postForm(t, base+"/mail", url.Values{"text": {"Hello."}}), "could not be delivered")

	// Do as it says.
	added := printed[strings.Index(printed, "public_url:"):strings.Index(printed, "Then run")]
	p.write("okaygate.yaml", strings.NewReplacer("customers:\n", added, "127.0.0.1:8080", api).Replace(p.read("okaygate.yaml")))
	p.set("SHOP_URL", base)
	p.set("ANTHROPIC_BASE_URL", base)
	p.set("ANTHROPIC_API_KEY", "dummy")
	n := p.serve()

	awaitPage := func(text string) (page string) {
		waitUntil(t, "the page has "+text, func() bool {
			page = html.UnescapeString(request(t, "GET", base+"/mail", "", "", 200))
			return strings.Contains(page, text)
		})
		return page
	}
	postForm(t, base+"/mail", url.Values{"subject": {"My order"}, "text": {"Please refund $10 of order 1001."}})
	page := awaitPage("Please confirm")
	postForm(t, n.url+mailedLink.FindString(page), url.Values{"code": {mailedCode.FindString(page)}, "decision": {"confirm"}})
	awaitPage("Done: Refund 10.00 USD")
	postForm(t, base+"/mail", url.Values{"sender": {"forged"}, "reply": {"on"}, "text": {"Please refund $10 of order 1002."}})
	assert.Equal(t, "mails that are shown as forged", strings.Count(awaitPage("passed to our team"), "(forged):"), 1)
}
