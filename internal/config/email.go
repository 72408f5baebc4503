package config

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/channel/email"
	"github.com/okaygate/okaygate/internal/channel/email/transport"
	"github.com/okaygate/okaygate/internal/config/expr"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/gate"
)

// email reads the keys email and customers.by_email, and adds the channel. An eval has none.
func (l *loader) email(root fields, c *Config) {
	n, byEmail := root.at["email"], root.at["customers"].child("by_email")
	if n == nil {
		if byEmail != nil && l.eval == nil {
			l.report(byEmail.keyLine, "by_email is only for mail, and the file has no email; add that, or remove by_email")
		}
		return
	}
	if root.at["public_url"] == nil {
		l.report(n.keyLine, "email needs public_url, for the link at which a customer confirms; add it, such as https://support.shop.example")
	}
	find := l.byEmail(byEmail)

	before := len(l.problems)
	f := l.fields(n, "address", "smtp", "imap", "inbound_secret", "authserv_id", "replies_per_hour")
	if f.at["inbound_secret"] == nil {
		l.need(f, "imap", "email", "give the mailbox to read, or inbound_secret if a service posts each mail")
	}
	cfg := email.Config{
		Address:        l.nonEmptyText(l.need(f, "address", "email", "give the one that customers write to, such as help@shop.example")),
		SMTP:           l.mailAccount(l.need(f, "smtp", "email", "give the url, username and password with which to send")),
		IMAP:           l.mailAccount(f.at["imap"]),
		InboundSecret:  strings.TrimSpace(l.nonEmptyText(f.at["inbound_secret"])),
		AuthservID:     strings.TrimSpace(l.nonEmptyText(f.at["authserv_id"])),
		RepliesPerHour: l.count(f.at["replies_per_hour"], 100_000),
		FindCustomer:   find,
	}
	if len(l.problems) > before || len(f.at) == 0 {
		return
	}
	var err error
	if c.Email, err = email.New(cfg); err == nil {
		c.Agent.Channels = append(c.Agent.Channels, sealed.Wrap[channels.Channel](c.Email))
	}
	if mistakes, ok := errors.AsType[email.SettingErrors](err); ok {
		for _, mistake := range mistakes {
			l.report(f.at[mistake.Key].keyLine, "%v", mistake)
		}
	}
}

func (l *loader) mailAccount(n *node) (a transport.Account) {
	if n == nil {
		return a
	}
	f := l.fields(n, "url", "username", "password", "credential")
	a.URL = l.nonEmptyText(l.need(f, "url", n.name, "give the server's, such as "+n.name+"s://mail.shop.example"))
	a.Username, a.Password = l.nonEmptyText(f.at["username"]), l.nonEmptyText(f.at["password"])
	if source := l.credential(f.at["credential"], nil); source != nil {
		a.Token = func(ctx context.Context) (string, error) { return source.Authorize(ctx, http.Header{}) }
	}
	return a
}

// byEmail returns the function that finds a customer. It is a read with one argument, which no model can call.
func (l *loader) byEmail(n *node) func(context.Context, string) (string, error) {
	if n == nil {
		return nil
	}
	f := l.fields(n, "http", "id")
	arguments := &expr.Shape{Kind: expr.Object, Fields: map[string]*expr.Shape{"email": aString}}
	t := &tool{label: "by_email", noCustomer: true, input: input{shape: arguments, required: []string{"email"}, valid: true}}
	mentions := l.claimMentions + l.idMentions
	backend := l.http(l.need(f, "http", "by_email", "give it a method and a url, such as https://shop.example/customers/by-email/{email}"), t)
	id := l.expression(l.need(f, "id", "by_email", "say where the reply has the customer's ID, such as result.id"), t.scope(names{"result": anything}), expr.Any)
	if l.claimMentions+l.idMentions != mentions {
		l.report(n.keyLine, "by_email uses the customer, who is not known yet; use {email} or args.email")
	} else if backend.caller != nil && !sendsAddress(backend) {
		l.report(n.keyLine, "by_email does not send the address, so every sender would be the same customer; use {email} or args.email")
	}

	return func(ctx context.Context, address string) (string, error) {
		r := lookupRequest(address, time.Now())
		got, err := backend.Fetch(ctx, r)
		if stop, ok := errors.AsType[*gate.Stop](err); ok {
			if stop.NoRecord {
				return "", nil
			} else if stop.Cause != nil {
				err = stop.Cause // its reason is written for the model
			}
		}
		if err != nil {
			return "", err
		}
		value, err := evaluate(id.place, id.JSON, r, map[string]any{"result": got.JSON})
		if text := string(value); err != nil || text == "" || text == "null" || text == `""` {
			return "", err
		}
		if value[0] == '{' || value[0] == '[' {
			return "", errors.New(id.place + ": it must give a string or a number")
		}
		return gate.Identifier(value)
	}
}

func lookupRequest(address string, now time.Time) gate.Request {
	arguments, _ := json.Marshal(map[string]string{"email": address}) // strings can't fail
	return gate.Request{Arguments: arguments, Now: now}
}

// sendsAddress reports false if two addresses give the same request.
func sendsAddress(b backend) bool {
	one, oneErr := b.wire(lookupRequest("a@a.example", time.Time{}))
	other, otherErr := b.wire(lookupRequest("b@b.example", time.Time{}))
	return oneErr != nil || otherErr != nil || one.Message != other.Message || one.Headers != other.Headers
}
