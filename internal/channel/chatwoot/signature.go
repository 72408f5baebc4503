package chatwoot

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strconv"
	"time"
)

// maxSkew is how far a delivery's timestamp may be from this machine's clock. Chatwoot signs each try afresh.
const maxSkew = 5 * time.Minute

var (
	errUnsigned  = errors.New("the request is not signed; Chatwoot signs a bot's events from version 4.13")
	errSignature = errors.New("the signature is wrong; check that the secret is that of this agent bot")
	errTimestamp = errors.New("the timestamp is more than five minutes from this server's clock")
)

// checkSignature returns an error unless Chatwoot signed a body, and did so recently.
func checkSignature(secret string, h http.Header, body []byte, now time.Time) error {
	signature, timestamp := h.Get("X-Chatwoot-Signature"), h.Get("X-Chatwoot-Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	switch {
	case signature == "" || err != nil:
		return errUnsigned
	case !hmac.Equal([]byte(signature), []byte("sha256="+sign(secret, timestamp+"."+string(body)))):
		return errSignature
	case now.Sub(time.Unix(seconds, 0)).Abs() > maxSkew:
		return errTimestamp
	}
	return nil
}

func sign(secret, text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}
