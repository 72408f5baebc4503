package chat_test

import (
	"fmt"
	"testing"

	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAClosedChatDoesNotKeepCallingATokenFunctionThatPrompts(t *testing.T) {
	r := newRig(t)
	// visit loads a page whose token function has a result, and returns whether that function is called.
	visit := func(result string) string {
		r.Go(r.shopURL + "/bare")
		return r.Eval(fmt.Sprintf(`{
			let called = false;
			window.supportToken = () => (called = true, %s);
			const script = document.createElement("script");
			script.dataset.tokenFunction = "supportToken";
			script.src = %q;
			document.body.append(script);
			new Promise((done) => (script.onload = () => done(called)));
		}`, result, r.web.URL+prefix+"/widget.js"))
	}
	const prompt = "new Promise(() => {})"
	token := fmt.Sprintf("%q", sign("ann"))

	assert.Equal(t, "for a new visitor", visit(token), "false")
	r.Eval("okaygate.open()")
	r.Text(emptyChat)
	r.Eval("okaygate.close()")
	assert.Equal(t, "for a returning customer", visit(token), "true")
	assert.Equal(t, "after the sign-in has ended", visit(prompt), "true")
	assert.Equal(t, "on the page after that", visit(prompt), "false")
}
