package inbound_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/corpus"
)

// corpusMails reads a folder of the corpus, by the files' names.
func corpusMails(t *testing.T, folder string, count int) map[string]*inbound.Mail {
	mails := map[string]*inbound.Mail{}
	for _, file := range assert.Must(filepath.Glob(corpus.Dir(t, "mail", folder, "*.eml"))) {
		m, err := inbound.Read(assert.Must(os.ReadFile(file)))
		assert.Equal(t, file, err, nil)
		mails[strings.TrimSuffix(filepath.Base(file), ".eml")] = m
	}
	assert.Equal(t, "files", len(mails), count)
	return mails
}

func TestCorpusReplies(t *testing.T) {
	for name, m := range corpusMails(t, "replies", 6) {
		assert.Equal(t, name, m.Text, "Hello")
		assert.Contains(t, name, m.FullText, "Hi")
		assert.Equal(t, name, m.Classify(), inbound.Person)
	}
}

func TestCorpusAutomatic(t *testing.T) {
	bounces := map[string]string{ // the recipient, the status, and the start of the ID
		"lhost-amazonses-01":    "shironeko@example.co.jp 5.0.0 000001321defbd2a",
		"lhost-exchange2007-01": "mikeneko@example.co.jp 5.1.1 ",
		"lhost-exim-01":         "kijitora@example.ed.jp 5.7.0 E1P1ce6-000Egt-G",
		"lhost-gmail-01":        "userunknown@example.jp 5.1.1 D992C2C3-F175-4C",
		"lhost-office365-02":    "kijitora@example.onmicrosoft.com 5.1.1 c302b7e8-9b97-40",
		"lhost-postfix-02":      "filtered@example.co.jp 5.2.1 ",
		"lhost-yahoo-02":        "kijitora@example.ed.jp 5.2.2 3C1693EF-7886-4E",
		"rfc3464-03":            "kijitora@example.com 5.0.0 220000000022.000",
	}
	for name, m := range corpusMails(t, "automatic", 11) {
		kind := inbound.Automatic
		if want, ok := bounces[name]; ok {
			d := m.Delivery()
			assert.Equal(t, name, fmt.Sprintf("%s %s %.16s", d.Recipient, d.Status, d.MessageID), want)
			kind = inbound.Bounce
		}
		assert.Equal(t, name, m.Classify(), kind)
	}
}

func TestCorpusMIME(t *testing.T) {
	want := map[string][2]string{ // a part of the subject or text, and the files that the sender meant
		"attachment_content_disposition":                 {"first part.", "api.rb"},
		"attachment_message_rfc822":                      {"Just attaching", "broken.pdf"},
		"attachment_nonascii_filename":                   {"first part.", "ciële.txt"},
		"attachment_pdf":                                 {"🎉", "broken.pdf"},
		"attachment_pdf_non_ascii":                       {"going wrong here.", "broken.pdf"},
		"attachment_with_base64_encoded_name":            {"Base64 encoded filename", "This is a test.pdf"},
		"attachment_with_quoted_filename":                {"Eelanalüüsi päring", "Eelanalüüsi päring.jpg"},
		"basic_email_lf":                                 {"Hope it works", ""},
		"email_with_similar_boundaries":                  {"Test", "LOGO.png"},
		"japanese_attachment":                            {"Life blog", "てすと.txt"},
		"japanese_iso_2022":                              {"すみません。", ""},
		"ks_c_5601-1987":                                 {"스티해", ""},
		"raw_email":                                      {"Jamis입니다", ""},
		"raw_email12":                                    {"first part.", "Photo25.jpg"},
		"raw_email4":                                     {"Some text", ""},
		"raw_email5":                                     {"Envoyé par", ""},
		"raw_email8":                                     {"oddly encoded", "attachment"},
		"raw_email_reply":                                {"Message body", ""},
		"raw_email_trailing_dot":                         {"Testing, testing", ""},
		"raw_email_with_binary_encoded":                  {"Testing outlook", "2013-08-13_19-08-28-1.jpg"},
		"raw_email_with_multipart_mixed_quoted_boundary": {"Just attaching", "broken.pdf"},
		"raw_email_with_partially_quoted_subject":        {`"漢字" mid "漢字" tail`, ""},
		"sig_only_email":                                 {"random text", ""},
	}
	for name, m := range corpusMails(t, "mime", len(want)) {
		var files []string
		for _, file := range m.Attachments {
			if !file.Incidental && len(file.Data) > 0 {
				files = append(files, file.Name)
			}
		}
		assert.Contains(t, name, m.Subject+m.Text, want[name][0])
		assert.Lacks(t, name, m.Subject+m.Text, "\uFFFD")
		assert.Equal(t, name, strings.Join(files, ","), want[name][1])
		assert.Contains(t, name, m.From, "@")
	}
}
