package cli

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/sealed"
)

type deliveriesCmd struct {
	List   deliveriesListCmd `cmd:"" help:"List what has not reached a webhook, Slack, a mail server or Chatwoot."`
	Resend resendCmd         `cmd:"" help:"Send events again, under the same IDs."`
}

type deliveriesListCmd struct{ asJSON }

func (c *deliveriesListCmd) Run(ctx context.Context, r *invocation) error {
	return r.withDeliveries(ctx, func(agent *okaygate.Agent) error {
		if c.JSON {
			return printJSONList(r.stdout, allDeliveries(ctx, agent))
		}
		return deliveriesTable.print(r.stdout, allDeliveries(ctx, agent))
	})
}

var deliveriesTable = listTable[okaygate.Delivery]{
	titles: []string{"ID", "TO", "EVENT", "AT", "TRIES", "NEXT TRY", "ERROR"},
	empty:  "Every event has been delivered.",
	row: func(d okaygate.Delivery) []string {
		next := "given up"
		if !d.NextTry.IsZero() {
			next = d.NextTry.Format(time.RFC3339)
		}
		return []string{d.ID, d.To, d.Event, d.At.Format(time.RFC3339), strconv.Itoa(d.Tries), next, d.Error}
	},
}

type resendCmd struct {
	IDs []string `arg:"" optional:"" name:"id" help:"From the list."`
	All bool     `help:"Every one whose last try failed."`
}

func (c *resendCmd) Run(ctx context.Context, r *invocation) error {
	if c.All == (len(c.IDs) > 0) {
		return usageError("give either IDs or --all")
	}
	return r.withDeliveries(ctx, func(agent *okaygate.Agent) error {
		var errs []error
		queued, noReceiver := 0, 0
		resend := func(id string) {
			switch err := agent.Resend(ctx, id); {
			case err == nil:
				queued++
			case c.All && errors.Is(err, okaygate.ErrNotFound): // it has arrived since it was listed
			case c.All && errors.Is(err, okaygate.ErrConflict):
				noReceiver++
			default:
				errs = append(errs, err)
			}
		}
		for _, id := range c.IDs {
			resend(id)
		}
		if c.All {
			for d, err := range allDeliveries(ctx, agent) {
				if err != nil {
					errs = append(errs, err)
				} else if d.Tries > 0 || d.NextTry.IsZero() {
					resend(d.ID)
				}
			}
		}
		r.stdout.line("Queued again, for a server to send: %d.", queued)
		if noReceiver > 0 {
			r.stdout.line("Left, since their receiver is no longer in the config: %d.", noReceiver)
		}
		return errors.Join(errs...)
	})
}

// withDeliveries is like withStore, but its agent also knows each notifier in Go that has deliveries
// queued. Those notifiers are in no config file, so they would otherwise count as removed.
func (r *invocation) withDeliveries(ctx context.Context, f func(*okaygate.Agent) error) error {
	cfg, err := r.loadExisting()
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, n := range cfg.Agent.Notifiers {
		known[sealed.Unwrap(n).Name()] = true
	}
	err = r.withPassiveAgent(ctx, cfg.Agent, func(agent *okaygate.Agent) error {
		for d, err := range allDeliveries(ctx, agent) {
			if err != nil {
				return err
			}
			if strings.HasPrefix(d.To, outbox.GoPrefix) && !known[d.To] {
				known[d.To] = true
				cfg.Agent.Notifiers = append(cfg.Agent.Notifiers, sealed.Wrap[outbox.Sink](remoteSink{d.To}))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.withPassiveAgent(ctx, cfg.Agent, f)
}

// A remoteSink stands for a notifier that runs in another program.
type remoteSink struct{ name string }

func (s remoteSink) Name() string { return s.name }

func (remoteSink) Encode(outbox.Event) (outbox.Payload, bool) { return outbox.Payload{}, false }

func (remoteSink) Deliver(context.Context, *outbox.Try) error {
	return errors.New("only the program that has this notifier can send to it")
}

func allDeliveries(ctx context.Context, agent *okaygate.Agent) iter.Seq2[okaygate.Delivery, error] {
	read := func(after string) ([]okaygate.Delivery, error) { return agent.Deliveries(ctx, after) }
	return paged(read, func(d okaygate.Delivery) string { return d.ID })
}
