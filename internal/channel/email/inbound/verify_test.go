package inbound_test

import (
	"testing"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestVerify(t *testing.T) {
	const (
		field = "Authentication-Results: "
		ours  = field + "mx.shop.example; "
		pass  = "dmarc=pass header.from=customer.example"
		fail  = "dmarc=fail header.from=customer.example"
		ada   = "\n" + fromAda
	)
	for want, headers := range map[error][]string{
		nil: {
			ours + pass + ada,
			field + "(c) MX.Shop.Example 1;\n\tspf=pass (a; b (c)) smtp.mailfrom=\"a;b\"@x;\n DMARC = Pass (p=REJECT) header.from=\"Customer.Example\";" + ada,
			ours + "arc=pass (i=1 spf=pass dmarc=pass fromdomain=customer.example); " + pass + ada,
			ours + pass + "\n" + ours + fail + ada,
			ours + pass + "\nFrom: \"Ada@customer.example\" <ada@customer.example>\n",
			ours + "dmarc=pass header.from=xn--bcher-kva.example\nFrom: ada@bücher.example\n",
		},
		inbound.ErrUnchecked: {
			fromAda,
			field + "other.example; none\n" + ours + pass + ada,
			field + "\n" + ours + pass + ada,
			field + "mx.shop.example.evil.example; " + pass + ada,
			field + "(mx.shop.example) evil.example; " + pass + ada,
			field + "spf=pass; " + pass + "; compauth=pass" + ada,
			"ARC-" + ours + pass + ada,
			ours + pass + " (open" + ada,
			ours + pass + ` a="open` + ada,
		},
		inbound.ErrNoPass: {
			ours + fail + "\n" + ours + pass + ada,
			ours + "spf=pass (; " + pass + ")" + ada,
			ours + `spf=pass smtp.mailfrom="\"; ` + pass + `;"@evil.example` + ada,
			ours + "spf=pass " + pass + ada,
			ours + pass + "; " + fail + ada,
			ours + fail + "; " + pass + ada,
			ours + "spf=pass smtp.helo=a; " + pass + " (; " + fail + "; dkim=none header.s=)" + ada,
			ours + "dmarc=bestguesspass header.from=customer.example" + ada,
			ours + "dmarc=fail=pass header.from=customer.example" + ada,
			ours + "dmarc=pass" + ada,
			ours + "dmarc=pass (header.from=customer.example) header.from=evil.example" + ada,
			ours + pass + " header.from=evil.example" + ada,
			ours + pass + ".evil.example" + ada,
			ours + pass + "\nFrom: ada@sub.customer.example\n",
			ours + pass + "\nFrom: ada@custоmer.example\n", // with a Cyrillic letter
			ours + "dmarc=pass header.from=straße.example\nFrom: ada@straße.example\n",
		},
		inbound.ErrAmbiguous: {
			ours + pass + "\n",
			ours + pass + ada + fromAda,
			ours + pass + ada + "From : eve@customer.example\n",
			ours + pass + ada + "From  : eve@customer.example\n",
			ours + pass + ada + "From\t: eve@customer.example\n",
			ours + pass + ada + "X: y\rFrom: eve@customer.example\n",
			ours + pass + "\nFrom: ada@customer.example, eve@customer.example\n",
			ours + pass + "\nFrom: eve@customer.example <ada@customer.example>\n",
			ours + pass + "\nFrom: \"<eve@customer.example>\" <ada@customer.example>\n",
			ours + pass + "\nFrom: =?utf-8?q?ada?=@customer.example\n",
			ours + pass + "\nFrom: ada@ｃustomer.example\n",
			ours + "spf=none\n;" + pass + ada,
		},
	} {
		for _, header := range headers {
			assert.Equal(t, header, inbound.ReadHeader([]byte(header)).Verify("mx.shop.example"), want)
		}
	}

	const microsoft = field + "spf=pass (sender IP is 192.0.2.1)\n smtp.mailfrom=customer.example; dkim=none (message not signed)\n header.d=none;"
	for header, want := range map[string]error{
		microsoft + "dmarc=pass action=none header.from=customer.example;compauth=pass reason=100":          nil,
		microsoft + "dmarc=bestguesspass action=none header.from=customer.example;compauth=pass reason=109": inbound.ErrNoPass,
		microsoft + pass: inbound.ErrUnchecked,
		ours + "spf=pass; " + pass + "; compauth=pass": inbound.ErrUnchecked,
		field + "microsoft365; " + pass:                inbound.ErrUnchecked,
	} {
		assert.Equal(t, header, inbound.ReadHeader([]byte(header+ada)).Verify(inbound.Microsoft365), want)
	}
	assert.Equal(t, "no setting", inbound.ReadHeader([]byte(field+"; "+pass+ada)).Verify(""), inbound.ErrUnchecked)
}
