package chatwoot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

const (
	maxRedirects = 5
	uploadWait   = 200 * time.Millisecond
)

var errNotUploaded = errors.New("the file is not there")

// name returns the file's name, which Chatwoot gives only in its URL.
func (f file) name() string {
	if u, err := url.Parse(f.URL); err == nil && u.Path != "" {
		return path.Base(u.Path)
	}
	return f.Type
}

// stores reports whether a URL is that of a file which this Chatwoot keeps. An
// attachment may instead link to anywhere that its sender chose.
func (c *client) stores(link string) bool {
	u, err := url.Parse(link)
	return err == nil && u.Scheme == c.base.Scheme && strings.EqualFold(u.Host, c.base.Host) && u.User == nil &&
		strings.HasPrefix(path.Clean(u.Path), path.Join("/", c.base.Path, "rails/active_storage")+"/")
}

// download returns a file of no more than its stated size. Chatwoot announces
// a message before it has uploaded the files, so this waits for one that is missing.
func (c *client) download(ctx context.Context, f file) ([]byte, error) {
	if !c.stores(f.URL) {
		return nil, errors.New("the file is not at Chatwoot's url; if Chatwoot keeps it, set that url to Chatwoot's FRONTEND_URL")
	}
	for {
		data, err := c.get(ctx, f)
		if !errors.Is(err, errNotUploaded) {
			return data, err
		}
		select {
		case <-time.After(uploadWait):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// get sends no token. The URL is signed, and redirects to an object store.
func (c *client) get(ctx context.Context, f file) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	resp, err := (&http.Client{CheckRedirect: checkRedirect}).Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode == http.StatusNotFound {
		return nil, errNotUploaded
	} else if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the answer was %d", resp.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, f.Size+1))
	if int64(len(data)) > f.Size {
		return nil, errors.New("the file is larger than Chatwoot said")
	}
	return data, err
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("there were too many redirects, or one that left HTTPS")
	}
	next.Header.Del("Referer") // it is the signed URL
	return nil
}
