package transport

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/mailtest"
)

func account(url string) Account {
	return Account{URL: url, Username: mailtest.Username, Password: mailtest.Password}
}

func send(ctx context.Context, s *Sender) error {
	return s.Send(ctx, mailtest.Username, mailtest.Customer, []byte("Bcc: eve@stranger.example\r\n\r\n.\r\nHi\r\n"))
}

func TestSettings(t *testing.T) {
	for url, want := range map[string]security{
		"smtps://localhost": implicitTLS, "smtp://mail.shop.example": startTLS, "smtp://localhost.shop.example": startTLS,
		"smtp://10.0.0.1": startTLS, "smtp://localhost:25": plaintext, "smtp://[::1]": plaintext,
	} {
		assert.Equal(t, url, assert.Must(NewSender(account(url))).endpoint.security, want)
	}
	for _, url := range []string{"", "mail.shop.example:465", "imaps://a", "smtp://u:hunter2@a", "smtp://u:hunter2%@a", "smtp://a/b", "smtp://a:0", "smtp://a?tls=no"} {
		_, err := NewSender(account(url))
		assert.Lacks(t, url, fmt.Sprint(err), "<nil>", "hunter2")
	}
}

func TestLoginsAndTLS(t *testing.T) {
	token := func(s string) func(*Account) {
		return func(a *Account) { a.Password, a.Token = "", func(context.Context) (string, error) { return s, nil } }
	}
	for name, tt := range map[string]struct {
		options    mailtest.Options
		change     func(*Account)
		requireTLS bool // as on any host but loopback
		want       string
	}{
		"TLS":                {options: mailtest.Options{TLS: true}},
		"STARTTLS":           {options: mailtest.Options{StartTLS: true}, requireTLS: true},
		"LOGIN":              {options: mailtest.Options{Mechanisms: []string{"LOGIN"}}},
		"token":              {change: token(mailtest.Token)},
		"wrong token":        {change: token("expired"), want: ErrLogin.Error()},
		"wrong password":     {change: func(a *Account) { a.Password = "wrong" }, want: ErrLogin.Error()},
		"no STARTTLS":        {requireTLS: true, want: "STARTTLS"},
		"untrusted TLS":      {options: mailtest.Options{TLS: true}, change: func(a *Account) { a.RootCAs = nil }, want: "certificate"},
		"untrusted STARTTLS": {options: mailtest.Options{StartTLS: true}, requireTLS: true, change: func(a *Account) { a.RootCAs = nil }, want: "certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			server := mailtest.New(t, tt.options)
			a := account(server.SMTPURL)
			if a.RootCAs = server.RootCAs; tt.change != nil {
				tt.change(&a)
			}
			sender := assert.Must(NewSender(a))
			a.URL = server.IMAPURL
			mailbox := assert.Must(NewMailbox(a))
			if tt.requireTLS {
				sender.endpoint.security, mailbox.endpoint.security = startTLS, startTLS
			}
			for _, err := range []error{sender.Check(t.Context()), send(t.Context(), sender), mailbox.Check(t.Context())} {
				assert.Contains(t, "the error", fmt.Sprint(err), tt.want)
				assert.Equal(t, fmt.Sprint(err), []bool{err == nil, errors.Is(err, ErrLogin), errors.Is(err, ErrRejected)},
					[]bool{tt.want == "", tt.want == ErrLogin.Error(), false})
			}
			if tt.want == "" {
				sent := server.Next()
				assert.Equal(t, "recipients", sent.To, []string{mailtest.Customer})
				assert.Contains(t, "the mail", string(sent.Raw), "\r\n.\r\nHi")
			}
			assert.Equal(t, "other mails", server.Waiting(), 0)
		})
	}
}

func TestOnlyTheMailsOwnFaultsArePermanent(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte("\x00" + mailtest.Username + "\x00" + mailtest.Password))
	for _, tt := range []struct {
		step      string
		code      int
		enhanced  smtp.EnhancedCode
		permanent bool
	}{
		{"AUTH", 535, smtp.EnhancedCode{5, 7, 8}, false},
		{"MAIL", 553, smtp.EnhancedCode{5, 1, 0}, false},
		{"RCPT", 550, smtp.EnhancedCode{5, 1, 1}, true},
		{"RCPT", 450, smtp.EnhancedCode{4, 2, 0}, false},
		{"RCPT", 554, smtp.EnhancedCode{5, 7, 1}, false},
		{"DATA", 554, smtp.EnhancedCode{5, 7, 1}, true},
		{"DATA", 550, smtp.EnhancedCode{5, 4, 5}, false},
	} {
		server := mailtest.New(t, mailtest.Options{Refuse: func(step, _ string) error {
			if step != tt.step {
				return nil
			}
			return &smtp.SMTPError{Code: tt.code, EnhancedCode: tt.enhanced, Message: "no: " + mailtest.Password + " " + encoded}
		}})
		err := send(t.Context(), assert.Must(NewSender(account(server.SMTPURL))))
		assert.Equal(t, fmt.Sprint(tt, err), errors.Is(err, ErrRejected), tt.permanent)
		assert.Contains(t, "the error", fmt.Sprint(err), fmt.Sprint(tt.code))
		assert.Lacks(t, "the error", fmt.Sprint(err), mailtest.Password, encoded)
	}
}

func TestASilentServerEndsWithTheContext(t *testing.T) {
	l := assert.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = l.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	err := send(ctx, assert.Must(NewSender(account("smtp://"+l.Addr().String()))))
	assert.Equal(t, fmt.Sprint(err), errors.Is(err, context.DeadlineExceeded), true)
}
