package chat_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"testing"

	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/web/chat"
)

func shipped() *messages.Catalogue { return assert.Must(messages.NewCatalogue("", nil, nil)) }

func TestWhichWordsAReaderGets(t *testing.T) {
	lines := map[string]map[string]string{"fr": {"chat.send": "Poster"}, "ar": {"chat.confirm": "تأكيد"}}
	for _, c := range []struct{ standard, own, query, header, want string }{
		{want: "en ltr Send"},
		{header: "sv, de-CH;q=0.8, en;q=0.5", want: "de-CH ltr Senden"},
		{query: "ja", header: "de", want: "ja ltr 送信"},
		{query: "no such tag", header: "de", want: "de ltr Senden"},
		{query: "he", want: "en ltr Send"},
		{query: "ar-EG", standard: "de", want: "ar-EG rtl Senden"},
		{standard: "de", header: "sv", want: "de ltr Senden"},

		// With no default language, a team's words are for everyone, unless it has a line in the reader's language.
		{own: "Skicka", header: "de", want: "de ltr Skicka"},
		{own: "Skicka", header: "fr", want: "fr ltr Poster"},
		{own: "Skicka", standard: "sv", want: "sv ltr Skicka"},
		{own: "Skicka", standard: "sv", header: "en-US", want: "en-US ltr Send"},
		{own: "Skicka", standard: "sv", header: "ar", want: "ar rtl Skicka"},
		{own: "Los", standard: "de", header: "de-AT", want: "de-AT ltr Los"},
		{own: "Los", standard: "de", header: "nl", want: "nl ltr Versturen"},
	} {
		var appearance chat.Appearance
		if c.own != "" {
			appearance.Words = map[string]string{"send": c.own}
		}
		routes := assert.Must(chat.Routes(appearance, assert.Must(messages.NewCatalogue(c.standard, lines, nil)), nil, "", chat.Visitors{}))
		query := "?locale=" + url.QueryEscape(c.query)
		var got struct {
			Locale, Dir string
			Words       map[string]string
		}
		assert.Equal(t, "decoding", json.Unmarshal(get(routes["/chat/words"], "/chat/words"+query, "Accept-Language", c.header).Body.Bytes(), &got), nil)
		assert.Equal(t, fmt.Sprintf("%+v", c), got.Locale+" "+got.Dir+" "+got.Words["send"], c.want)
		for _, path := range []string{"/chat", "/confirm/{id}"} {
			page := get(routes[path], "/"+query, "Accept-Language", c.header)
			assert.Contains(t, path, page.Body.String(), fmt.Sprintf(`<html lang=%q dir=%q`, got.Locale, got.Dir), got.Words["send"])
			assert.Equal(t, "Vary", page.Header().Get("Vary"), "Accept-Language")
		}
	}
}

// The widget can't fetch its words, because a site's policy need not let it connect to the server.
func TestTheWidgetComesWithItsWords(t *testing.T) {
	widget := assert.Must(chat.Routes(chat.Appearance{}, shipped(), nil, "", chat.Visitors{}))["/widget.js"]
	for path, want := range map[string]string{"/widget.js": "de", "/widget.js?locale=fr": "fr"} {
		script := get(widget, path, "Accept-Language", "de")
		assert.Contains(t, path, script.Body.String(), fmt.Sprintf(`"locale":%q`, want), messages.ShippedLines(want)["chat.open"])
		assert.Equal(t, "Vary", script.Header().Get("Vary"), "Accept-Language")
	}
}
