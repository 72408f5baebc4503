package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/chatwoottest"
)

func TestRefundsAndAHandOverRunThroughChatwoot(t *testing.T) {
	cw := chatwoottest.New(t)
	p := shopProject(t, fmt.Sprintf("chatwoot: {url: %q, token: '${CHATWOOT_TOKEN}', secret: '${CHATWOOT_SECRET}'}\n", cw.URL))
	p.set("CHATWOOT_TOKEN", chatwoottest.Token)
	p.set("CHATWOOT_SECRET", chatwoottest.Secret)
	p.ok("check")
	reviewer := p.ok("reviewer", "add", "sam")
	n := p.serve("--log-level", "debug")
	cw.SendTo(n.url + "/chatwoot/events")
	request(t, "POST", n.url+"/chatwoot/events", "", "{}", 401)

	c := cw.Start(chatwoottest.Widget, chatwoottest.Contact{Identifier: "cus_demo", Verified: true})
	p.api.Script(refund("1000"), claudetest.Say("It is paid."), refund("6000"), claudetest.Say("It waits."), claudetest.Use("hand_over", `{"reason":"Wants a person."}`))
	c.Say("Refund $10.")
	c.Press(c.Await("Please confirm: Refund 10.00 USD"), "Confirm")
	c.Await("It is paid.")
	c.Say("And $60.")
	c.Await("It waits.")
	c.Say("A person, please.")
	c.Await("Wants a person.")
	assert.Equal(t, "the status", c.Status(), "open")

	waiting := decode[struct{ Items []okaygate.Action }](request(t, "GET", n.url+"/v1/actions?state=awaiting_review", reviewer, "", 200)).Items
	n.ok("actions", "approve", waiting[0].ID, "--as", "sam", "--digest", waiting[0].Digest)
	c.Await("Done: Refund 60.00 USD")
	assert.Equal(t, "receipts", len(n.receipts()), 2)

	c.SetStatus("pending")
	p.api.Script(claudetest.Say("You are welcome."))
	c.Say("Thanks.")
	c.Await("You are welcome.")
	n.terminate()
	if log := n.waitForExit(); strings.Contains(log, "dummy") {
		t.Errorf("a secret is in the log:\n%s", log)
	}
}

func TestCheckFindsMistakesInChatwootsKeys(t *testing.T) {
	p := emptyProject(t)
	p.write("okaygate.yaml", "customers: {secret: "+strings.Repeat("s", 32)+"}\nchatwoot:\n  url: http://chat.shop.example\n  secret: hush\n")
	stderr := p.fails(1, "okaygate.yaml:3: url is not an https:// URL", "check")
	assert.Contains(t, "the problems", stderr, "access token", "okaygate.yaml:4: secret is too short")
	assert.Lacks(t, "the problems", stderr, "hush")
}
