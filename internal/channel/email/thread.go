package email

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/okaygate/okaygate/internal/channel/email/address"
	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/channel/email/outbound"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

const maxThreadIDs = 20

// A thread is what a reply needs from the latest mail. It is stored as [record.Route.Data].
type thread struct {
	Subject string   `json:"subject,omitzero"`
	IDs     []string `json:"ids,omitempty"` // oldest first

	// Hops counts the conversations in a row that began with a reply to our mail in the one before.
	// That is how a responder that changes its address looks, however slowly it answers.
	Hops int `json:"hops,omitzero"`
}

func encodeThread(m *inbound.Mail, hops int) json.RawMessage {
	ids := slices.DeleteFunc(m.Thread(), func(id string) bool { return shortcode.Mask(id) != id })
	if len(ids) > maxThreadIDs {
		ids = slices.Delete(ids, 1, len(ids)-maxThreadIDs+1)
	}
	data, _ := json.Marshal(thread{record.Mask(m.Subject), ids, hops}) // strings and a number can't fail
	return data
}

// hasNewSubject reports whether a mail's subject says something that the conversation has not had. Words before
// the old subject count too, though they may be only a tag that a server has added.
func hasNewSubject(m *inbound.Mail, c *record.Conversation) bool {
	var t thread
	if c != nil {
		_ = json.Unmarshal(c.Route.Data, &t) // if it fails, any subject is new
	}
	return m.Subject != "" && (c == nil || outbound.Topic(record.Mask(m.Subject)) != outbound.Topic(t.Subject))
}

// An ownID is what one of our Message-IDs says about its mail, so that none has to be stored.
// It is no proof: anyone who has seen a conversation's ID can write one.
type ownID struct {
	conversation string
	hops         int
}

// noConversation is in the ID of a mail with a guest's code.
const noConversation = "code"

var ownIDPattern = regexp.MustCompile(`^okaygate\.(\w{1,64})\.(\d{1,3})\.\w+@`)

// replyID is the same at each try, so that the recipient's server can drop a duplicate.
func (c *Channel) replyID(out *channels.Outgoing, hops int) string {
	return c.messageID(ownID{out.Conversation.ID, hops}, identity.HashToken(out.ID)[:20])
}

func (c *Channel) codeID() string {
	return c.messageID(ownID{conversation: noConversation}, rand.Text())
}

func (c *Channel) messageID(id ownID, unique string) string {
	return fmt.Sprintf("okaygate.%s.%d.%s@%s", id.conversation, id.hops, unique, address.Domain(c.address))
}

// ownIDs reads those of some Message-IDs that are ours, in their order.
func (c *Channel) ownIDs(ids ...string) (own []ownID) {
	for _, id := range ids {
		if match := ownIDPattern.FindStringSubmatch(id); match != nil && address.Domain(id) == address.Domain(c.address) {
			hops, _ := strconv.Atoi(match[2]) // three digits at most
			own = append(own, ownID{match[1], hops})
		}
	}
	return own
}
