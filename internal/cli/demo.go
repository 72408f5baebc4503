package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/okaygate/okaygate/claude"
	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/demo"
	"github.com/okaygate/okaygate/internal/web/httpserver"
)

type demoCmd struct {
	Listen   string `help:"Serve the demo's page here." default:"127.0.0.1:8080" placeholder:"ADDR"`
	Terminal bool   `help:"Chat in the terminal, and serve no page."`
	Data     string `help:"Keep the conversation and the shop in this folder, to carry on later." placeholder:"DIR"`
}

func (c *demoCmd) Run(ctx context.Context, r *invocation) error {
	if r.flags.EnvFile != "" {
		if err := readEnvFile(r.flags.EnvFile); err != nil {
			return err
		}
	}
	cfg := demo.Config{Data: c.Data, In: r.stdin, Out: r.stdout.w, Log: r.warnLogger()}
	if !c.Terminal {
		cfg.Listen = cmp.Or(c.Listen, "127.0.0.1:0")
	}
	if os.Getenv("ANTHROPIC_API_KEY") != "" {
		cfg.Claude = claude.New(claude.Config{})
	}
	return demo.Run(ctx, cfg)
}

type sandboxCmd struct {
	Listen string `help:"Listen here." default:"127.0.0.1:8081" placeholder:"ADDR"`
	Mail   bool   `help:"Also be a mail provider, with a page on which to write to your agent."`
	SMTP   string `name:"smtp" help:"With --mail, take the agent's mail here." default:"127.0.0.1:8025" placeholder:"ADDR"`
	Agent  string `help:"With --mail, deliver mail to the okaygate at this address." default:"http://127.0.0.1:8080" placeholder:"URL"`
}

func (c *sandboxCmd) Run(ctx context.Context, r *invocation) (err error) {
	dir, err := os.MkdirTemp("", "okaygate-sandbox")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	backend, err := shop.Open(filepath.Join(dir, "shop.json"))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	r.stdout.line("A made-up shop and a SCRIPTED model, which is not Claude, are at http://%s", listener.Addr())
	r.stdout.line("The customer %s has orders 1001, 1002 and 1003. The shop's token is %s.", shop.CustomerID, shop.DefaultToken)

	handler := demo.Sandbox(backend)
	if c.Mail {
		smtp, err := net.Listen("tcp", c.SMTP)
		if err != nil {
			return errors.Join(fmt.Errorf("%w; choose another address with --smtp", err), listener.Close())
		}
		defer func() { _ = smtp.Close() }()
		mail := demo.NewMail(c.Agent)
		go mail.ServeSMTP(smtp)
		handler = mail.Mount(handler)
		r.stdout.line("To try email, replace the line `customers:` in okaygate.yaml with these lines:")
		for line := range strings.SplitSeq("\n"+mail.Config(listener.Addr(), smtp.Addr())+"\n", "\n") {
			r.stdout.line("%s", line)
		}
		r.stdout.line("Then run `okaygate serve`, and open http://%s/mail", listener.Addr())
	}

	server := httpserver.New(handler, r.warnLogger())
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	return httpserver.Serve(server, listener)
}
