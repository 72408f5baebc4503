package cli_test

import (
	"bufio"
	"net/http"
	"regexp"
	"syscall"
	"testing"

	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/browsertest"
)

func webDemo(t *testing.T) (link string) {
	cmd := emptyProject(t).command("demo", "--listen", "127.0.0.1:0")
	lines := bufio.NewScanner(assert.Must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	for link == "" && lines.Scan() {
		link = regexp.MustCompile(`http://\S+`).FindString(lines.Text())
	}
	return link
}

func TestTheDemosPageTakesARefundFromAskedToPaid(t *testing.T) {
	const chat, inbox = "okaygate-chat >>> iframe >>> ", "[name=inbox] >>> "
	link, p := webDemo(t), browsertest.New(t)
	p.Resize(1440, 900)
	p.Go(link)
	p.WaitText("header", "scripted")
	p.WaitText(inbox+"#queue", "Nothing is waiting")
	p.Click("nav .first")
	p.WaitText(chat+"body", "needs a review")
	p.Click(inbox + ".row")
	p.WaitText(inbox+"#consent", "more than $50")
	p.Shot("demo-wide")
	p.Click(inbox + "#approve")
	p.WaitText(chat+"body", "Your receipt is R-0001")
	p.WaitText("#receipt", "Refunded $240.00 on order 1002")
	p.Click("[href$=reviewer-2]")
	p.WaitText(inbox+".me", "reviewer-2")

	// The model answers again after a hand-over, and the two customers take turns.
	p.Click("nav button:last-child")
	p.WaitText(chat+"#subtitle", "Waiting for our team")
	p.Click("nav button:nth-child(2)")
	p.WaitText(chat+".card.ask", "Cancel order 1003")
	p.Click("[data-german]")
	p.WaitText(chat+"html[lang=de] .card.ask:not(.apart)", "Erstattung")
	p.Shot("demo-german")
	p.Click("[data-photo]")
	p.WaitText(chat+"html[lang=en] #log:has(img[src]) .card.wait", "Refund 60.00")
	p.Shot("demo-photo")
	p.Resize(390, 800)
	p.Shot("demo-narrow")
}

func TestOnlyTheDemoSignsAnyoneIn(t *testing.T) {
	req := assert.Must(http.NewRequestWithContext(t.Context(), "GET", webDemo(t)+"/demo/token", nil))
	req.Host = "rebound.invalid"
	res, err := http.DefaultClient.Do(req)
	if err != nil || res.Body.Close() != nil || res.StatusCode != http.StatusMisdirectedRequest {
		t.Errorf("under another site's name: %v, %v", res, err)
	}
	t.Run("not serve", func(t *testing.T) {
		n := shopProject(t, "").serve()
		request(t, "GET", n.url+"/demo/token", "", "", 404)
		request(t, "GET", n.url+"/demo/seat", "", "", 404)
	})
}
