package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/pgtest"
)

func searchHelp(query string) claudetest.Reply {
	return claudetest.Use("search_help", `{"query":"`+query+`"}`)
}

var returnsArticle = okaygate.Source{Title: "Returns and refunds", URL: "help/returns"}

func checkSources(t *testing.T, c okaygate.Conversation, want ...okaygate.Source) {
	t.Helper()
	if last := c.Messages[len(c.Messages)-1]; last.Role != okaygate.RoleAgent || !slices.Equal(last.Sources, want) {
		t.Errorf("got %+v, want the sources %v", c.Messages, want)
	}
}

func TestAQuestionIsAnsweredFromTheHelpCentre(t *testing.T) {
	t.Parallel()
	for name, store := range map[string]func(*testing.T) string{
		"sqlite":   func(*testing.T) string { return "okaygate.db" },
		"postgres": func(t *testing.T) string { return assert.Must(pgtest.Schema(t.Context(), sharedPostgres(t).URL)) },
	} {
		t.Run(name, func(t *testing.T) {
			p := shopProject(t, "store: ${STORE}\n")
			p.set("STORE", store(t))
			inOrder(t, p.ok("check"), "search_help", "Articles in the help centre, all public: 4.")
			n := p.serve()
			staff, customer := n.ok("reviewer", "add", "sam"), n.ok("token", "cus_demo")

			c := n.chat(customer, "Can I send it back?", searchHelp(`vouchers\u0000\"`), searchHelp("What is the return policy?"), searchHelp("returning"),
				claudetest.Say("Within 30 days. See [Warranty](help/warranty)."))
			checkSources(t, c, returnsArticle)
			inOrder(t, c.Result.Evidence[0].Note, "search_help found nothing")
			inOrder(t, c.Result.Evidence[1].Note, "search_help found “Returns and refunds”", "return policy")
			inOrder(t, request(t, "GET", n.url+"/v1/calls/"+c.Result.Evidence[0].Locator, staff, "", 200), "Nothing was found")
			inOrder(t, request(t, "GET", n.url+"/v1/calls/"+c.Result.Evidence[1].Locator, staff, "", 200), "search_help", "within 30 days")
			inOrder(t, request(t, "GET", n.url+"/"+returnsArticle.URL, "", "", 200), "<h1>Returns and refunds</h1>", "within 30 days")
			request(t, "GET", n.url+"/help/..%2Fokaygate.yaml", "", "", 404)

			// The links are in the record, so they remain after their article is removed.
			n.kill()
			if err := os.Remove(filepath.Join(p.dir, "help", "returns.md")); err != nil {
				t.Fatal(err)
			}
			path := p.serve().url + "/v1/conversations/" + c.ID
			checkSources(t, decode[okaygate.Conversation](request(t, "GET", path, customer, "", 200)), returnsArticle)
			checkSources(t, decode[okaygate.Conversation](request(t, "POST", path+"/messages?wait=true", customer, `{"text":"Thanks."}`, 200)))
		})
	}
}

func TestLinksWaitForTheAgentsNextMessage(t *testing.T) {
	n := shopProject(t, "").serve()
	customer := n.ok("token", "cus_demo")
	c := n.chat(customer, "Refund $1, if I may.", searchHelp("return policy"), refund("100"))
	n.decide(customer, c.Actions[0], 200)
	n.await(customer, c.ID, `"sources":[{"title":"Returns and refunds"`)
}

func TestACustomerGetsTheArticleInTheirLanguage(t *testing.T) {
	p := shopProject(t, "")
	german := fstest.MapFS{"de/returns.md": {Data: []byte("# Rückgabe\n\nInnerhalb von 30 Tagen.")}}
	assert.Equal(t, "adding a translation", os.CopyFS(filepath.Join(p.dir, "help"), german), nil)
	n := p.serve()
	customer := n.ok("token", "cus_demo")
	checkSources(t, n.chat(customer, "Can I send it back?", searchHelp("return policy"), claudetest.Say("Yes.")), returnsArticle)

	n.api.Script(searchHelp("return policy"), claudetest.Say("Ja."))
	id := decode[okaygate.Conversation](request(t, "POST", n.url+"/v1/conversations", customer, `{"locale":"de-AT"}`, 201)).ID
	answered := request(t, "POST", n.url+"/v1/conversations/"+id+"/messages?wait=true", customer, `{"text":"Kann ich es zurückgeben?"}`, 200)
	checkSources(t, decode[okaygate.Conversation](answered), okaygate.Source{Title: "Rückgabe", URL: "help/de/returns"})
}

func TestCheckNamesTheFilesThatItSkips(t *testing.T) {
	p := shopProject(t, "")
	if err := os.WriteFile(filepath.Join(p.dir, "help", "old.md"), []byte("---\nhidden: true\n---\nText"), 0o600); err != nil {
		t.Fatal(err)
	}
	inOrder(t, p.ok("check"), "all public: 4.", "Skipped", "old.md: it has hidden: true.")
}

func TestAMissingHelpCentreStopsNoCommandForStaff(t *testing.T) {
	p := shopProject(t, "")
	if err := os.RemoveAll(filepath.Join(p.dir, "help")); err != nil {
		t.Fatal(err)
	}
	p.fails(1, "okaygate.yaml:13: there is no folder help", "check")
	p.fails(1, "there is no folder help", "serve")
	p.ok("reviewer", "add", "sam")
	inOrder(t, p.ok("writes", "pause", "--as", "sam"), "paused")
}

func TestTheDemoAnswersFromItsArticles(t *testing.T) {
	t.Parallel()
	inOrder(t, demo(t, "What is your return policy?\nHow long does shipping take?\nAny guarantee?\n"),
		"within 30 days", "article Returns and refunds", "completed (evidence: 1)", "3 to 5 working days", "article Shipping", "2 years", "article Warranty")
}
