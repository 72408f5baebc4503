package mailtest

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/emersion/go-sasl"
)

type inbox struct {
	user      *imapmemserver.User
	downloads atomic.Int64
}

// Deliver puts a mail in INBOX.
func (s *Server) Deliver(raw string) { s.Append("INBOX", raw, time.Now()) }

// Append puts a mail in a folder, which it creates if necessary, with a time of arrival and flags.
func (s *Server) Append(folder, raw string, arrived time.Time, flags ...imap.Flag) {
	_ = s.inbox.user.Create(folder, nil) // it may exist
	raw = strings.ReplaceAll(strings.ReplaceAll(raw, "\r\n", "\n"), "\n", "\r\n")
	if _, err := s.inbox.user.Append(folder, strings.NewReader(raw), &imap.AppendOptions{Time: arrived, Flags: flags}); err != nil {
		s.t.Error(err)
	}
}

// Unread returns how many mails in INBOX are not marked as read.
func (s *Server) Unread() int {
	status, err := s.inbox.user.Status("INBOX", &imap.StatusOptions{NumUnseen: true})
	if err != nil {
		s.t.Fatal(err)
	}
	return int(*status.NumUnseen)
}

// Downloads returns how many times a whole mail was asked for.
func (s *Server) Downloads() int { return int(s.inbox.downloads.Load()) }

// Recreate replaces INBOX with an empty folder that has another UIDVALIDITY.
func (s *Server) Recreate() {
	_ = s.inbox.user.Delete("INBOX") // at the start there is none
	if err := s.inbox.user.Create("INBOX", nil); err != nil {
		s.t.Error(err)
	}
}

func (s *Server) startIMAP() {
	s.inbox.user = imapmemserver.NewUser(Username, Password)
	s.Recreate()
	memory := imapmemserver.New()
	memory.AddUser(s.inbox.user)
	server := imapserver.New(&imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return imapSession{memory.NewSession(), s}, nil, nil
		},
		Logger: noLog{}, TLSConfig: s.tls, InsecureAuth: s.tls == nil,
	})
	s.IMAPURL = s.serve("imap", server.Serve)
}

type imapSession struct {
	imapserver.Session
	server *Server
}

func (imapSession) AuthenticateMechanisms() []string { return []string{"XOAUTH2"} }

func (s imapSession) Authenticate(mechanism string) (sasl.Server, error) {
	if mechanism != "XOAUTH2" {
		return nil, errMechanism
	}
	return &xoauth2{accept: func() error { return s.Login(Username, Password) }, refusal: imapserver.ErrAuthFailed}, nil
}

func (s imapSession) Fetch(w *imapserver.FetchWriter, set imap.NumSet, options *imap.FetchOptions) error {
	if err := s.server.refuse("FETCH", set.String()); err != nil {
		return err
	}
	for _, section := range options.BodySection {
		if section.Specifier != imap.PartSpecifierHeader {
			if err := s.server.refuse("BODY", set.String()); err != nil {
				return err
			}
			s.server.inbox.downloads.Add(1)
		}
	}
	return s.Session.Fetch(w, set, options)
}

func (s imapSession) Store(w *imapserver.FetchWriter, set imap.NumSet, flags *imap.StoreFlags, options *imap.StoreOptions) error {
	if err := s.server.refuse("STORE", set.String()); err != nil {
		return err
	}
	return s.Session.Store(w, set, flags, options)
}

// Idle polls, so that a mail that arrives just before IDLE begins is announced too.
func (s imapSession) Idle(w *imapserver.UpdateWriter, stop <-chan struct{}) error {
	for {
		select {
		case <-stop:
			return nil
		case <-time.After(5 * time.Millisecond):
		}
		if s.server.options.SilentIdle {
			continue
		}
		if err := s.Poll(w, true); err != nil {
			return err
		}
	}
}
