package transport

import (
	"context"
	"slices"
	"time"
)

// A CursorStore keeps one string, which says how far a mailbox has been read. All nodes share it.
// It has no part of any mail, and stays under 100 KB.
type CursorStore interface {
	// Load returns the stored value, or "" if there is none.
	Load(ctx context.Context) (string, error)
	// Swap stores next only if the stored value is still old, and reports whether it did.
	Swap(ctx context.Context, old, next string) (bool, error)
}

const (
	// maxFailed is how many mails can wait for another try. Newer ones then wait in the mailbox.
	maxFailed = 1000
	// clockMargin allows for a server whose clock or time zone is wrong.
	clockMargin = 24 * time.Hour
	// orderMargin allows for mails that get their UIDs in another order than they arrived in.
	orderMargin = time.Hour
	// driftMargin is how far ahead a server's clock can be, and still count as right.
	driftMargin = time.Minute
)

// A cursor says that every mail up to UID is done, except those in Failed. It is stored as JSON.
// Times are in Unix seconds.
type cursor struct {
	Host     string `json:"host"`
	Username string `json:"username"`
	Folder   string `json:"folder"`

	UIDValidity uint32    `json:"uidvalidity"`
	UID         uint32    `json:"uid"`
	Failed      []failure `json:"failed,omitempty"`

	Started int64 `json:"started"` // the first start
	Newest  int64 `json:"newest"`  // the latest arrival of a mail that was handed over
	Since   int64 `json:"since"`   // a mail that arrived before this is old, even with a new UID
}

type failure struct {
	UID     uint32 `json:"uid"`
	Arrived int64  `json:"arrived"` // 0 if the server did not say
	First   int64  `json:"first"`   // the first try
}

// align returns the cursor to use for a folder, given one that stands at that folder's present end.
func (c cursor) align(end cursor, now time.Time) cursor {
	switch {
	case c.Username != end.Username || c.Folder != end.Folder: // the first start with this mailbox
		end.Started, end.Since = now.Unix(), now.Add(-clockMargin).Unix()
		return end
	case c.UIDValidity != end.UIDValidity || c.Host != end.Host: // the UIDs mean nothing now, so go by time
		resume := c.Newest
		for _, f := range c.Failed {
			resume = min(resume, f.Arrived)
		}
		c.Since = max(c.Since, c.Started, resume-int64(orderMargin.Seconds()))
		c.Host, c.UIDValidity, c.UID, c.Failed = end.Host, end.UIDValidity, 0, nil
	}
	return c
}

func (c cursor) failure(uid uint32) (failure, bool) {
	if i := slices.IndexFunc(c.Failed, func(f failure) bool { return f.UID == uid }); i >= 0 {
		return c.Failed[i], true
	}
	return failure{}, false
}

// after returns the cursor after one try at a mail.
func (c cursor) after(uid uint32, arrived int64, done bool, now time.Time) cursor {
	c.UID, c.Newest = max(c.UID, uid), max(c.Newest, min(arrived, now.Unix()))
	c.Failed = slices.Clone(c.Failed)
	if done {
		c.Failed = slices.DeleteFunc(c.Failed, func(f failure) bool { return f.UID == uid })
	} else if _, listed := c.failure(uid); !listed {
		c.Failed = append(c.Failed, failure{UID: uid, Arrived: arrived, First: now.Unix()})
	}
	return c
}
