// Package transport sends mail by SMTP with a [Sender], and fetches it by IMAP with a [Mailbox].
// Its errors hold no password or token, but a server's words in them may name a recipient.
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// An Account says where a mail server is, and how to log in.
type Account struct {
	// URL is smtps://host or imaps://host for TLS. With smtp:// and imap://, STARTTLS is required,
	// except on loopback, where nothing is encrypted. The default ports are 465, 993, 587 and 143.
	// An IMAP URL's path is the folder, and the default is INBOX.
	URL string

	Username string // may be empty for an SMTP server that needs no login
	Password string
	// Token returns an OAuth access token for XOAUTH2, in place of a password. It is called for each
	// connection, so it should cache. Its errors are passed on.
	Token func(context.Context) (string, error)

	RootCAs *x509.CertPool // nil means the system's
}

type security int

const (
	implicitTLS security = iota
	startTLS
	plaintext
)

var defaultPorts = map[string]string{"smtps": "465", "smtp": "587", "imaps": "993", "imap": "143"}

// An endpoint is an account that has been checked.
type endpoint struct {
	Account
	host, port, path string
	security         security
}

// newEndpoint never puts the URL in an error, since it may contain a password.
func newEndpoint(a Account, protocol string) (endpoint, error) {
	u, err := url.Parse(a.URL)
	switch {
	case err != nil, u.Scheme != protocol && u.Scheme != protocol+"s", u.Hostname() == "":
		return endpoint{}, fmt.Errorf("the URL must look like %ss://mail.example.com", protocol)
	case u.User != nil:
		return endpoint{}, errors.New("the URL must not contain a username or a password; set them separately")
	case u.RawQuery != "" || u.Fragment != "":
		return endpoint{}, errors.New(`the URL must not contain "?" or "#"; in a folder's name, write %3F and %23`)
	case a.Password != "" && a.Token != nil:
		return endpoint{}, errors.New("set either a password or a credential, and not both")
	case (a.Username == "") != (a.Password == "" && a.Token == nil):
		return endpoint{}, errors.New("a login needs both a username and a password or a credential")
	case strings.ContainsAny(a.Username+a.Password, "\x00\x01\r\n"):
		return endpoint{}, errors.New("the username or the password contains a line break or a control character")
	}
	e := endpoint{Account: a, host: strings.ToLower(u.Hostname()), port: cmp.Or(u.Port(), defaultPorts[u.Scheme]), path: strings.Trim(u.Path, "/")}
	if port, err := strconv.ParseUint(e.port, 10, 16); err != nil || port == 0 {
		return endpoint{}, errors.New("the URL's port must be from 1 to 65535")
	}
	if u.Scheme == protocol {
		e.security = startTLS
		if ip, _ := netip.ParseAddr(e.host); ip.IsLoopback() || e.host == "localhost" {
			e.security = plaintext
		}
	}
	return e, nil
}

func (e endpoint) tlsConfig() *tls.Config {
	return &tls.Config{ServerName: e.host, RootCAs: e.RootCAs, MinVersion: tls.VersionTLS12}
}

// dial returns a connection that is closed when ctx ends, which also ends any call that waits on it.
// The caller must end ctx.
func (e endpoint) dial(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(e.host, e.port))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if e.security == plaintext && !conn.RemoteAddr().(*net.TCPAddr).IP.IsLoopback() {
		return nil, fmt.Errorf("%s is not on loopback; use a URL with TLS", e.host)
	}
	if e.security != implicitTLS {
		return conn, nil
	}
	secure := tls.Client(conn, e.tlsConfig())
	return secure, secure.HandshakeContext(ctx)
}
