package chatwoot

import (
	"crypto/hmac"
	"fmt"
	"strings"
)

// A button is one answer to one revision of an action.
//
// Chatwoot does not say who pressed a button, and lets any visitor of an inbox submit a value for any
// message in it. So a button's value is signed, and only those who can read the conversation know it.
type button struct {
	choice, action, digest string
}

// The choices.
const (
	confirm = "confirm"
	cancel  = "cancel"
)

// value returns what the button submits. It holds only for that customer, in that conversation.
func (b button) value(secret string, at address, customer string) string {
	signature := sign(secret, fmt.Sprintf("button %q %q %q %q %q", b.choice, b.action, b.digest, at, customer))
	return strings.Join([]string{b.choice, b.action, b.digest, signature}, " ")
}

// parseButton reverses [button.value], and reports whether the signature holds.
func parseButton(value, secret string, at address, customer string) (button, bool) {
	fields := strings.Split(value, " ")
	if len(fields) != 4 {
		return button{}, false
	}
	b := button{fields[0], fields[1], fields[2]}
	return b, hmac.Equal([]byte(value), []byte(b.value(secret, at, customer)))
}
