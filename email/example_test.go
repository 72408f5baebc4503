package email_test

import (
	"context"
	"log"
	"os"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/email"
)

func findCustomer(_ context.Context, address string) (string, error) {
	return map[string]string{"ada@customer.example": "cus_1"}[address], nil
}

func ExampleNew() {
	var cfg okaygate.Config // with your model, store and tools

	channel, err := email.New(email.Config{
		Address:      "Acme <help@shop.example>",
		SMTP:         email.Account{URL: "smtps://mail.shop.example", Username: "help", Password: os.Getenv("MAIL_PASSWORD")},
		IMAP:         email.Account{URL: "imaps://mail.shop.example", Username: "help", Password: os.Getenv("MAIL_PASSWORD")},
		AuthservID:   "mx.shop.example",
		FindCustomer: findCustomer,
	})
	if err != nil {
		log.Fatal(err)
	}
	cfg.Channels, cfg.PublicURL = append(cfg.Channels, channel), "https://support.shop.example"
}
