package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAnActionByMailIsShownWithItsChannel(t *testing.T) {
	a := okaygate.Action{Customer: "cus_1", Channel: "email", Digest: strings.Repeat("0", shortDigest)}
	a.Decisions = []okaygate.Decision{{Verdict: okaygate.Approve, Channel: "email", Digest: a.Digest}}
	assert.Contains(t, "the rows", fmt.Sprint(describeAction(a, "ann@mail.example")), "channel email; verified by DMARC", "replies to ann@mail.example", "with a mailed code")
	assert.Contains(t, "its row in a list", fmt.Sprint(actionsTable.row(a)), "email")
}
