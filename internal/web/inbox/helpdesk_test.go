package inbox_test

import (
	"testing"

	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/txn"
)

func TestAConversationThatAHelpdeskHasIsNotShownAsWaiting(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.chat("cus_ann", "A person, please.", claudetest.Use("hand_over", `{"reason":"Upset."}`)).ID
	sam := r.signIn("sam")
	sam.get("/conversations", 200).has("nobody has it", "not answered yet")

	engine := sealed.Unwrap(r.Agent)
	err := engine.Channels.DB.Update(t.Context(), "cus_ann", func(tx *txn.Tx) error {
		c, err := tx.ConversationForUpdate(id)
		if err != nil {
			return err
		}
		c.Route = &record.Route{Address: "7/1"}
		return engine.Turns.SetDesk(tx, c, record.DeskStaff)
	})
	if err != nil {
		t.Fatal(err)
	}
	sam.get("/conversations", 200).has("with the helpdesk").lacks("nobody has it", "not answered yet")
	sam.get("/conversations/"+id, 200).has("staff have it").lacks("Release to the model")
}
