package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

var errOvertaken = errors.New("another node has moved the cursor")

// A watcher is the state of one call of [Mailbox.Watch].
type watcher struct {
	Watch
	mailbox *Mailbox

	cursor  cursor
	stored  string           // the cursor as it was last loaded or saved
	retries map[uint32]retry // by UID
	lastEnd cursor           // where the folder ended at this node's last complete look
}

type retry struct {
	failures int
	at       time.Time
}

// look hands over every mail that is due.
func (w *watcher) look(ctx context.Context, s *session) error {
	for {
		if err := w.load(ctx); err != nil {
			return err
		}
		if err := w.catchUp(ctx, s); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

func (w *watcher) catchUp(ctx context.Context, s *session) error {
	// The folder is opened after the cursor was loaded, so it has every mail that the cursor names.
	validity, last, err := s.open(w.mailbox.folder)
	if err != nil {
		return err
	}
	e := w.mailbox.endpoint
	end := cursor{Host: e.host, Username: strings.ToLower(e.Username), Folder: w.mailbox.folder, UIDValidity: validity, UID: last}
	c := w.cursor.align(end, time.Now())
	var uids []uint32
	if last > c.UID || len(c.Failed) > 0 {
		if uids, err = s.pending(c); err != nil {
			return err
		}
	}
	c.Failed = slices.DeleteFunc(slices.Clone(c.Failed), func(f failure) bool { return !slices.Contains(uids, f.UID) }) // a person removed it
	maps.DeleteFunc(w.retries, func(uid uint32, _ retry) bool {
		_, failed := c.failure(uid)
		return !failed
	})
	if err := w.save(ctx, c); err != nil {
		return err
	}
	for _, uid := range uids {
		if uid > w.cursor.UID && len(w.cursor.Failed) >= maxFailed {
			w.Logger.ErrorContext(ctx, "new mail is waiting, because too many mails have failed", "failed", maxFailed)
			break
		}
		if time.Now().Before(w.retries[uid].at) {
			continue
		}
		if err := w.try(ctx, s, uid); err != nil {
			return err
		}
	}
	w.lastEnd = end
	return nil
}

// try hands over one mail and records the outcome. A mail also counts as failed if the connection
// breaks, because some servers hang up on a damaged one.
func (w *watcher) try(ctx context.Context, s *session, uid uint32) error {
	arrived, err := w.deliver(ctx, s, uid)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		delete(w.retries, uid)
	} else {
		failures := w.retries[uid].failures
		w.retries[uid] = retry{failures + 1, time.Now().Add(w.mailbox.delay(failures))}
		w.Logger.WarnContext(ctx, "a mail was not handled, and will be tried again", "uid", uid, "error", err)
	}
	if err := w.save(ctx, w.cursor.after(uid, arrived, err == nil, time.Now())); err != nil {
		return err
	}
	if err != nil {
		return s.ping() // so that the mails behind it do not fail on a broken connection
	}
	return nil
}

func (w *watcher) deliver(ctx context.Context, s *session, uid uint32) (arrived int64, err error) {
	msg, err := s.header(uid)
	if err != nil {
		return 0, err
	}
	if !msg.Arrived.IsZero() {
		if arrived = msg.Arrived.Unix(); arrived < w.cursor.Since {
			w.Logger.InfoContext(ctx, "skipped an old mail", "uid", uid, "arrived", msg.Arrived)
			return arrived, nil
		}
	}
	f, failed := w.cursor.failure(uid)
	if failed {
		msg.FailingSince = time.Unix(f.First, 0)
	}
	msg.Fresh = w.lastEnd.UIDValidity == w.cursor.UIDValidity && uid > w.lastEnd.UID && time.Until(msg.Arrived) < driftMargin
	msg.MaybeBack = msg.Seen && arrived != 0 && arrived <= w.cursor.Newest
	msg.CameBack = msg.MaybeBack && !failed && time.Unix(w.cursor.Newest, 0).Sub(msg.Arrived) > orderMargin
	if msg.Size <= w.MaxSize {
		switch _, raw, err := s.fetch(uid, "", w.MaxSize+1); { // some servers only estimate the size
		case err == nil:
			if msg.Size = int64(len(raw)); msg.Size <= w.MaxSize {
				msg.Raw, msg.HeaderOnly = raw, false
			}
		case failed && time.Since(msg.FailingSince) >= w.mailbox.giveUp:
			w.Logger.ErrorContext(ctx, "only the header of a mail can be fetched", "uid", uid, "error", err)
			msg.Withheld = true
		default:
			return arrived, err
		}
	}
	if err := w.handle(ctx, msg); err != nil {
		return arrived, err
	}
	if err = s.markSeen(uid); isRefusal(err) { // the folder may be read-only, and the cursor is enough
		w.Logger.WarnContext(ctx, "cannot mark a mail as read", "uid", uid, "error", err)
		return arrived, nil
	}
	return arrived, err
}

func (w *watcher) handle(ctx context.Context, msg Message) (err error) {
	defer func() {
		if v := recover(); v != nil { // or one mail would crash every node at each start
			err = fmt.Errorf("panic: %v", v)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, handleTimeout)
	defer cancel()
	return w.Handle(ctx, msg)
}

func (w *watcher) untilNextLook() time.Duration {
	d := w.Poll
	for _, r := range w.retries {
		d = min(d, time.Until(r.at))
	}
	return max(d, 0)
}

func (w *watcher) load(ctx context.Context) (err error) {
	if w.stored, err = w.Cursors.Load(ctx); err == nil {
		if w.cursor = (cursor{}); w.stored != "" {
			err = json.Unmarshal([]byte(w.stored), &w.cursor)
		}
	}
	if err != nil {
		return fmt.Errorf("loading the cursor: %w", err)
	}
	return nil
}

func (w *watcher) save(ctx context.Context, c cursor) error {
	next, err := json.Marshal(c)
	if err != nil || string(next) == w.stored {
		return err
	}
	swapped, err := w.Cursors.Swap(ctx, w.stored, string(next))
	if err != nil {
		return fmt.Errorf("saving the cursor: %w", err)
	}
	if !swapped {
		return errOvertaken
	}
	w.cursor, w.stored = c, string(next)
	return nil
}
