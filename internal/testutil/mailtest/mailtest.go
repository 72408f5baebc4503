// Package mailtest runs mail servers on loopback for tests. [New] starts quick ones in this process,
// and [NewReal] starts Postfix and Dovecot. Neither sends mail anywhere else.
package mailtest

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// What the servers accept for a login. Only those of [New] accept the token.
const (
	Username = "help@shop.example"
	Password = "mailtest-password"
	Token    = "mailtest-token"
)

// Timeout is how long a test waits for something that should happen.
const Timeout = 30 * time.Second

// Options change the servers of [New]. By default they have no TLS.
type Options struct {
	TLS      bool // smtps:// and imaps://
	StartTLS bool
	// Mechanisms are the SMTP server's ways to log in. The default is PLAIN and XOAUTH2.
	Mechanisms []string
	// Refuse can return an error, such as an *smtp.SMTPError, for the SMTP step "AUTH", "MAIL", "RCPT"
	// or "DATA", or for the IMAP step "FETCH", "BODY" (a fetch of more than the header) or "STORE". The argument is the address or the UID.
	Refuse func(step, argument string) error
	// SilentIdle makes the IMAP server announce nothing during IDLE.
	SilentIdle bool
}

// A Server is an SMTP server that keeps what it is given, and an IMAP server with one account. The
// two are not connected.
type Server struct {
	SMTPURL, IMAPURL string
	RootCAs          *x509.CertPool // trusts the servers' certificate

	t       testing.TB
	options Options
	tls     *tls.Config
	sent    chan Sent
	inbox   inbox

	mu    sync.Mutex
	conns []net.Conn
}

// New starts the servers, and stops them at the end of the test.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{t: t, options: options, sent: make(chan Sent, 1000)}
	if options.TLS || options.StartTLS {
		donor := httptest.NewTLSServer(nil) // for its certificate, which is valid for 127.0.0.1
		donor.Close()
		s.tls, s.RootCAs = &tls.Config{Certificates: donor.TLS.Certificates}, x509.NewCertPool()
		s.RootCAs.AddCert(donor.Certificate())
	}
	s.startSMTP()
	s.startIMAP()
	return s
}

// Disconnect closes every open connection.
func (s *Server) Disconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		_ = conn.Close()
	}
	s.conns = nil
}

// serve runs a server until the end of the test, and returns its URL.
func (s *Server) serve(scheme string, run func(net.Listener) error) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	l = recorder{l, s}
	if s.options.TLS {
		l, scheme = tls.NewListener(l, s.tls), scheme+"s"
	}
	var running sync.WaitGroup
	running.Go(func() { _ = run(l) })
	s.t.Cleanup(func() {
		_ = l.Close()
		running.Wait()
		s.Disconnect()
	})
	return scheme + "://" + l.Addr().String()
}

type recorder struct {
	net.Listener
	server *Server
}

func (r recorder) Accept() (net.Conn, error) {
	conn, err := r.Listener.Accept()
	if err == nil {
		r.server.mu.Lock()
		defer r.server.mu.Unlock()
		r.server.conns = append(r.server.conns, conn)
	}
	return conn, err
}

func (s *Server) refuse(step, argument string) error {
	if s.options.Refuse == nil {
		return nil
	}
	return s.options.Refuse(step, argument)
}

// xoauth2 is the server's side of that mechanism. Like Gmail, it sends a challenge before it refuses.
type xoauth2 struct {
	accept  func() error
	refusal error
	refused bool
}

func (x *xoauth2) Next(response []byte) (challenge []byte, done bool, err error) {
	switch {
	case x.refused:
		return nil, true, x.refusal
	case response == nil:
		return []byte{}, false, nil
	case bytes.Equal(response, []byte("user="+Username+"\x01auth=Bearer "+Token+"\x01\x01")):
		return nil, true, x.accept()
	}
	x.refused = true
	return []byte(`{"status":"401"}`), false, nil
}

var errMechanism = errors.New("unknown mechanism")

type noLog struct{}

func (noLog) Printf(string, ...any) {}
func (noLog) Println(...any)        {}
