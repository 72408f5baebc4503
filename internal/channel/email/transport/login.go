package transport

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// ErrLogin means that the server did not accept the login. No mail is at fault, so try again later.
var ErrLogin = errors.New("the mail server refused the login")

// secret returns the password or a current token.
func (e endpoint) secret(ctx context.Context) (string, error) {
	if e.Token == nil {
		return e.Password, nil
	}
	token, err := e.Token(ctx)
	if err != nil {
		return "", fmt.Errorf("getting a token: %w", err)
	}
	if token == "" || strings.ContainsAny(token, "\x01\r\n") {
		return "", errors.New("the token is empty or contains a control character")
	}
	return token, nil
}

// serverWords returns an error's text on one short line, without the secret in any form in which
// it was sent. Some servers repeat a command that they refuse.
func (e endpoint) serverWords(err error, secret string) string {
	text := err.Error()
	if secret != "" {
		for _, sent := range []string{string(xoauth2{e.Username, secret}.response()), "\x00" + e.Username + "\x00" + secret, secret} {
			text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString([]byte(sent)), "[secret]")
		}
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret)
		text = strings.NewReplacer(quoted, "[secret]", secret, "[secret]").Replace(text)
	}
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " "))
}

// xoauth2 is the SASL mechanism of Google and Microsoft.
type xoauth2 struct{ username, token string }

func (x xoauth2) response() []byte {
	return []byte("user=" + x.username + "\x01auth=Bearer " + x.token + "\x01\x01")
}

func (x xoauth2) Start() (string, []byte, error) { return "XOAUTH2", x.response(), nil }

// Next gets a challenge only after a refusal. The server then waits for an empty line.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }

// describe returns the error for callers. It wraps only a sentinel or the context's error, since the
// library's own errors may hold the secret.
func (e endpoint) describe(ctx context.Context, protocol string, err error, secret string) error {
	words := e.serverWords(err, secret)
	for _, sentinel := range []error{ErrLogin, ErrRejected} {
		if errors.Is(err, sentinel) {
			return fmt.Errorf("%s server %s: %w%s", protocol, e.host, sentinel, strings.TrimPrefix(words, sentinel.Error()))
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%s server %s: %w", protocol, e.host, context.Cause(ctx))
	}
	return fmt.Errorf("%s server %s: %s", protocol, e.host, words)
}
