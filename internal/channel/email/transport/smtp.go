package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/okaygate/okaygate/internal/channel/email/address"
)

// sendTimeout bounds a call whose context has no earlier deadline.
const sendTimeout = 2 * time.Minute

// ErrRejected means that this mail or its recipient was refused for good. After any other error,
// try again later.
var ErrRejected = errors.New("the mail was rejected")

// A Sender sends mail through one SMTP server, with a new connection for each mail. It is safe for
// concurrent use.
type Sender struct{ endpoint endpoint }

// NewSender checks the account's settings. It does not connect.
func NewSender(a Account) (*Sender, error) {
	e, err := newEndpoint(a, "smtp")
	if err != nil {
		return nil, err
	}
	if e.path != "" {
		return nil, errors.New("an SMTP URL must not have a path")
	}
	return &Sender{e}, nil
}

// Check connects and logs in, and sends nothing.
func (s *Sender) Check(ctx context.Context) error {
	return s.withClient(ctx, "localhost", func(*smtp.Client) error { return nil })
}

// Send sends a mail to one recipient, whatever its header says. If the connection breaks just before
// the server's last reply, Send fails although the mail may arrive.
func (s *Sender) Send(ctx context.Context, from, to string, raw []byte) error {
	from, err := address.Normalize(from)
	if err != nil {
		return fmt.Errorf("%w: the sender is %w", ErrRejected, err)
	}
	if to, err = address.Normalize(to); err != nil {
		return fmt.Errorf("%w: the recipient is %w", ErrRejected, err)
	}
	return s.withClient(ctx, address.Domain(from), func(c *smtp.Client) error {
		if err := c.Mail(from, nil); err != nil {
			return err // about our own address, and not about this mail
		}
		if err := c.Rcpt(to, nil); err != nil {
			return blame(err, true)
		}
		data, err := c.Data()
		if err != nil {
			return err
		}
		if _, err := data.Write(raw); err != nil {
			return err
		}
		return blame(data.Close(), false)
	})
}

func (s *Sender) withClient(ctx context.Context, hello string, use func(*smtp.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	e := s.endpoint
	secret, err := e.secret(ctx)
	if err != nil {
		return fmt.Errorf("SMTP server %s: %w", e.host, err)
	}
	c, err := s.connect(ctx, hello, secret)
	if err == nil {
		err = use(c)
	}
	if err == nil {
		c.CommandTimeout = time.Second
		_ = c.Quit() // the server has the mail already
		return nil
	}
	return e.describe(ctx, "SMTP", err, secret)
}

func (s *Sender) connect(ctx context.Context, hello, secret string) (c *smtp.Client, err error) {
	e := s.endpoint
	conn, err := e.dial(ctx)
	if err != nil {
		return nil, err
	}
	if e.security != startTLS {
		c = smtp.NewClient(conn)
	} else if c, err = smtp.NewClientStartTLS(conn, e.tlsConfig()); err != nil {
		return nil, err
	}
	if err := c.Hello(hello); err != nil {
		return nil, err
	}
	switch {
	case e.Username == "":
	case e.Token != nil:
		err = c.Auth(xoauth2{e.Username, secret})
	case c.SupportsAuth(sasl.Login) && !c.SupportsAuth(sasl.Plain):
		err = c.Auth(&loginClient{answers: []string{e.Username, secret}})
	default:
		err = c.Auth(sasl.NewPlainClient("", e.Username, secret))
	}
	if _, refused := errors.AsType[*smtp.SMTPError](err); refused {
		err = fmt.Errorf("%w: %w", ErrLogin, err)
	}
	return c, err
}

// loginClient is the LOGIN mechanism. Unlike go-sasl's, it accepts prompts in any wording.
type loginClient struct{ answers []string }

func (*loginClient) Start() (string, []byte, error) { return sasl.Login, nil, nil }

func (l *loginClient) Next([]byte) ([]byte, error) {
	if len(l.answers) == 0 {
		return nil, sasl.ErrUnexpectedServerChallenge
	}
	answer := l.answers[0]
	l.answers = l.answers[1:]
	return []byte(answer), nil
}

// blame marks a permanent refusal with ErrRejected, unless the cause is our account or our settings.
// Those refusals hit every mail alike, and the mails should go out once the cause is fixed.
func blame(err error, atRecipient bool) error {
	const loginRequired, policy = 530, 7
	reply, ok := errors.AsType[*smtp.SMTPError](err)
	switch {
	case !ok, reply.Code < 500, reply.Code == loginRequired, slices.Contains(accountCodes, reply.EnhancedCode):
		return err
	case atRecipient && reply.EnhancedCode[1] == policy: // we may not relay
		return err
	}
	return fmt.Errorf("%w: %w", ErrRejected, err)
}

// accountCodes mean a bad sender's address, a used-up sending quota, or no right to send from the address.
var accountCodes = []smtp.EnhancedCode{{5, 1, 7}, {5, 1, 8}, {5, 2, 0}, {5, 2, 252}, {5, 4, 5}, {5, 7, 60}}
