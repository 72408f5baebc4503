package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
)

// maxHeader is how much of a header is fetched by itself.
const maxHeader = 256 << 10

var errSilent = errors.New("it did not answer in time")

// A session is one logged-in IMAP connection.
type session struct {
	client   *imapclient.Client
	news     chan struct{} // the server has announced a change in the number of mails
	timeout  time.Duration
	watchdog *time.Timer // closes the connection; the library itself would wait for a reply forever
}

// withSession connects, logs in, calls use and disconnects.
func (m *Mailbox) withSession(ctx context.Context, use func(*session) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &session{news: make(chan struct{}, 1), timeout: m.timeout, watchdog: time.AfterFunc(m.timeout, func() { cancel(errSilent) })}
	defer s.watchdog.Stop()

	e := m.endpoint
	secret, err := e.secret(ctx)
	if err != nil {
		return fmt.Errorf("IMAP server %s: %w", e.host, err)
	}
	if err = s.connect(ctx, e, secret); err == nil {
		s.watchdog.Stop()
		err = use(s)
	}
	if s.client != nil {
		_ = s.client.Close()
	}
	if err != nil {
		return e.describe(ctx, "IMAP", err, secret)
	}
	return nil
}

func (s *session) connect(ctx context.Context, e endpoint, secret string) error {
	conn, err := e.dial(ctx)
	if err != nil {
		return err
	}
	options := &imapclient.Options{TLSConfig: e.tlsConfig(), UnilateralDataHandler: &imapclient.UnilateralDataHandler{
		Mailbox: func(data *imapclient.UnilateralDataMailbox) {
			if data.NumMessages != nil {
				select {
				case s.news <- struct{}{}:
				default:
				}
			}
		},
	}}
	if e.security != startTLS {
		s.client = imapclient.New(conn, options)
	} else if s.client, err = imapclient.NewStartTLS(conn, options); err != nil {
		return fmt.Errorf("STARTTLS: %w", err)
	}
	if err := s.client.WaitGreeting(); err != nil {
		return err
	}
	if e.Token != nil {
		err = s.client.Authenticate(xoauth2{e.Username, secret})
	} else {
		err = s.client.Login(e.Username, secret).Wait()
	}
	if isRefusal(err) {
		return fmt.Errorf("%w: %w", ErrLogin, err)
	}
	return err
}

// isRefusal reports whether the server said no, which leaves the connection usable.
func isRefusal(err error) bool {
	_, ok := errors.AsType[*imap.Error](err)
	return ok
}

// within starts the watchdog, and returns the function that stops it.
func (s *session) within(d time.Duration) (stop func() bool) {
	s.watchdog.Reset(d)
	return s.watchdog.Stop
}

// open selects a folder, and returns its UIDVALIDITY and the highest UID that it has used.
func (s *session) open(folder string) (validity, last uint32, err error) {
	defer s.within(s.timeout)()
	data, err := s.client.Select(folder, nil).Wait()
	if err != nil {
		return 0, 0, fmt.Errorf("opening the folder %q: %w", folder, err)
	}
	if data.UIDNext > 0 {
		return data.UIDValidity, uint32(data.UIDNext) - 1, nil
	}
	uids, err := s.search(&imap.SearchCriteria{})
	return data.UIDValidity, slices.Max(append(uids, 0)), err
}

// pending returns the UIDs of the mails that are not done, in order. Flags play no part, since a
// person may have opened a mail first.
func (s *session) pending(c cursor) ([]uint32, error) {
	var set imap.UIDSet
	first := c.UID + 1
	for _, f := range c.Failed {
		first = min(first, f.UID)
	}
	set.AddRange(imap.UID(first), 0)
	// SINCE counts whole days in the server's time zone, so it only narrows the search.
	uids, err := s.search(&imap.SearchCriteria{UID: []imap.UIDSet{set}, Since: time.Unix(c.Since, 0).AddDate(0, 0, -2)})
	return slices.DeleteFunc(uids, func(uid uint32) bool {
		_, failed := c.failure(uid)
		return uid <= c.UID && !failed
	}), err
}

func (s *session) search(criteria *imap.SearchCriteria) (uids []uint32, err error) {
	defer s.within(s.timeout)()
	data, err := s.client.UIDSearch(criteria, nil).Wait()
	if err != nil {
		return nil, err
	}
	for _, uid := range data.AllUIDs() {
		uids = append(uids, uint32(uid))
	}
	slices.Sort(uids)
	return uids, nil
}

// fetch returns up to limit bytes of a section, and leaves the mail unread.
func (s *session) fetch(uid uint32, section imap.PartSpecifier, limit int64) (*imapclient.FetchMessageBuffer, []byte, error) {
	defer s.within(s.timeout * time.Duration(1+limit>>22))() // more time for every 4 MiB
	found, err := s.client.Fetch(imap.UIDSetNum(imap.UID(uid)), &imap.FetchOptions{
		UID: true, Flags: true, RFC822Size: true, InternalDate: true,
		BodySection: []*imap.FetchItemBodySection{{Specifier: section, Peek: true, Partial: &imap.SectionPartial{Size: limit}}},
	}).Collect()
	if err != nil {
		return nil, nil, err
	}
	if len(found) == 0 || len(found[0].BodySection) == 0 || len(found[0].BodySection[0].Bytes) == 0 && found[0].RFC822Size > 0 {
		return nil, nil, errors.New("the server did not return the mail")
	}
	return found[0], found[0].BodySection[0].Bytes, nil
}

// header returns a mail with only its header.
func (s *session) header(uid uint32) (Message, error) {
	data, header, err := s.fetch(uid, imap.PartSpecifierHeader, maxHeader)
	if err != nil {
		return Message{}, err
	}
	msg := Message{Raw: header, HeaderOnly: true, Size: data.RFC822Size, Arrived: data.InternalDate, Seen: slices.Contains(data.Flags, imap.FlagSeen)}
	// Copying a mailbox can reset the server's own dates, but not the topmost Received field.
	if at := inbound.ReadHeader(header).Received; !at.IsZero() && at.Before(msg.Arrived) {
		msg.Arrived = at
	}
	return msg, nil
}

func (s *session) markSeen(uid uint32) error {
	defer s.within(s.timeout)()
	flags := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagSeen}}
	return s.client.Store(imap.UIDSetNum(imap.UID(uid)), flags, nil).Close()
}

// wait returns when the server announces mail, or after d.
func (s *session) wait(d time.Duration) error {
	defer s.within(d + s.timeout)()
	var idle *imapclient.IdleCommand
	if s.client.Caps().Has(imap.CapIdle) {
		var err error
		if idle, err = s.client.Idle(); err != nil && !isRefusal(err) {
			return err
		}
	}
	select {
	case <-s.news:
	case <-time.After(d):
	case <-s.client.Closed():
		return errors.New("it closed the connection")
	}
	if idle == nil {
		return nil
	}
	if err := idle.Close(); err != nil {
		return err
	}
	return idle.Wait()
}

func (s *session) ping() error {
	defer s.within(s.timeout)()
	return s.client.Noop().Wait()
}
