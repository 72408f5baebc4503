package address_test

import (
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/channel/email/address"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAnAddressHasOneForm(t *testing.T) {
	for given, want := range map[string]string{
		"Ada.L+Shop@Example.COM":    "ada.l+shop@example.com",
		"o'brien@example.com":       "o'brien@example.com",
		"ada@bücher.example":        "ada@xn--bcher-kva.example",
		"ada@XN--BCHER-KVA.example": "ada@xn--bcher-kva.example",
		"ada@straße.example":        "ada@xn--strae-oqa.example",
	} {
		assert.Equal(t, given, assert.Must(address.Normalize(given)), want)
		assert.Equal(t, want, assert.Must(address.Normalize(want)), want)
	}
}

func TestLookAlikesAndOddAddressesAreRefused(t *testing.T) {
	for _, given := range []string{
		"", "ada", "ada@", "@example.com", "a@b@example.com", "ada@example.com.", "ada@example..com", "ada@[127.0.0.1]", " ada@example.com",
		"jöhn@example.com", "\u212Aim@example.com", "ada@\u212Aey.example", "ada@ｅxample.com", "ada@exam\u00adple.com", "ada@example。com", "ada@xn--example-.com",
		`"a b"@example.com`, "a%b.example@example.com", "=?utf-8?q?ada?=@example.com", "ada@example.com\r\nBcc: x", "ada@example.com\n",
		"ada@example.com,eve", "ada@example.com>", strings.Repeat("a", 250) + "@example.com",
	} {
		if got, err := address.Normalize(given); err == nil {
			t.Errorf("%q was accepted as %q", given, got)
		}
	}
}
