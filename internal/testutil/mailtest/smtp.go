package mailtest

import (
	"io"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// Sent is a mail that the SMTP server accepted, with its envelope.
type Sent struct {
	From string
	To   []string
	Raw  []byte
}

// Next waits for the next mail that the SMTP server accepts. Call it from the test's goroutine.
func (s *Server) Next() Sent {
	s.t.Helper()
	select {
	case sent := <-s.sent:
		return sent
	case <-time.After(Timeout):
		s.t.Fatal("no mail was sent")
		return Sent{}
	}
}

// Waiting returns how many accepted mails [Server.Next] has not yet returned.
func (s *Server) Waiting() int { return len(s.sent) }

func (s *Server) startSMTP() {
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &smtpSession{server: s}, nil }))
	server.Domain, server.ErrorLog, server.TLSConfig, server.AllowInsecureAuth = "mail.shop.example", noLog{}, s.tls, s.tls == nil
	s.SMTPURL = s.serve("smtp", server.Serve)
}

type smtpSession struct {
	server   *Server
	loggedIn bool
	mail     Sent
}

var errSMTPLogin = &smtp.SMTPError{Code: 535, EnhancedCode: smtp.EnhancedCode{5, 7, 8}, Message: "Authentication failed"}

func (s *smtpSession) AuthMechanisms() []string {
	if mechanisms := s.server.options.Mechanisms; mechanisms != nil {
		return mechanisms
	}
	return []string{sasl.Plain, "XOAUTH2"}
}

func (s *smtpSession) Auth(mechanism string) (sasl.Server, error) {
	switch mechanism {
	case sasl.Plain:
		return sasl.NewPlainServer(func(_, username, password string) error { return s.login(username, password) }), nil
	case sasl.Login:
		return &loginServer{login: s.login}, nil
	case "XOAUTH2":
		return &xoauth2{accept: func() error { return s.login(Username, Password) }, refusal: errSMTPLogin}, nil
	}
	return nil, errMechanism
}

func (s *smtpSession) login(username, password string) error {
	if err := s.server.refuse("AUTH", username); err != nil {
		return err
	}
	if s.loggedIn = username == Username && password == Password; !s.loggedIn {
		return errSMTPLogin
	}
	return nil
}

func (s *smtpSession) Mail(from string, _ *smtp.MailOptions) error {
	if !s.loggedIn {
		return smtp.ErrAuthRequired
	}
	s.mail.From = from
	return s.server.refuse("MAIL", from)
}

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.mail.To = append(s.mail.To, to)
	return s.server.refuse("RCPT", to)
}

func (s *smtpSession) Data(r io.Reader) (err error) {
	if s.mail.Raw, err = io.ReadAll(r); err == nil {
		err = s.server.refuse("DATA", s.mail.To[0])
	}
	if err == nil {
		s.server.sent <- s.mail
	}
	return err
}

func (s *smtpSession) Reset()      { s.mail = Sent{} }
func (*smtpSession) Logout() error { return nil }

type loginServer struct {
	login    func(username, password string) error
	username string
}

func (l *loginServer) Next(response []byte) (challenge []byte, done bool, err error) {
	switch {
	case response == nil:
		return []byte("Username:"), false, nil
	case l.username == "":
		l.username = string(response)
		return []byte("Password:"), false, nil
	}
	return nil, true, l.login(l.username, string(response))
}
