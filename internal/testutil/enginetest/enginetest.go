// Package enginetest has what the tests of the engine's packages share: a refund tool,
// a scripted model, and a whole engine on a store of its own.
package enginetest

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/price"
	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/engine/reader"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/telemetry"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/storetest"
)

// The people in these tests.
var (
	Ann = identity.Customer{ID: "cus_ann"}
	Bob = identity.Customer{ID: "cus_bob"}
	Sam = identity.Reviewer{Name: "sam"}
)

// Telemetry reports nothing.
var Telemetry = assert.Must(telemetry.New(slog.New(slog.DiscardHandler), nil, nil))

// Policy is the gate's policy in these tests.
var Policy = gate.Policy{MaxDepth: 10, MaxResult: 1000}

// Context returns a context that ends with the test, or after so long that only a hang reaches it.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// Eventually polls until a condition holds, and ends the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for ctx := Context(t); !holds(); {
		if !worker.Sleep(ctx, 2*time.Millisecond) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// A Node is an engine with a shop, a model and a store of its own.
type Node struct {
	*engine.Engine
	Ctx   context.Context
	Store *storetest.File
	Shop  *Shop
	Model *Model
}

// Open starts a node that lasts as long as the test. The functions may change its config.
func Open(t testing.TB, changes ...func(*engine.Config)) *Node {
	n := &Node{Ctx: Context(t), Store: storetest.New(t), Shop: &Shop{}, Model: &Model{}}
	cfg := engine.Config{
		Store: n.Store.Connect, Tools: []*gate.Tool{n.Shop.Tool()}, Policy: Policy, Capacity: 10, Telemetry: Telemetry,
		Turns: turns.Config{Model: n.Model, Prices: price.NewTable(nil), Zone: time.UTC, OutageLimit: time.Minute, Steps: 5, Calls: 3, MessageChars: 100, MessagesPerMinute: 100},
	}
	for _, change := range changes {
		change(&cfg)
	}
	n.Engine = assert.Must(engine.Open(n.Ctx, cfg))
	t.Cleanup(func() { assert.Equal(t, "closing the engine", n.Close(), nil) })
	return n
}

// Chat starts a conversation in which a customer sends one message and the model gives
// some replies. It returns the conversation as staff see it once the turn has ended.
func (n *Node) Chat(customer identity.Customer, replies ...model.Reply) reader.Snapshot {
	n.Model.Script(replies...)
	id := assert.Must(n.Turns.Start(n.Ctx, customer, turns.Opening{})).ID
	if _, _, err := n.Turns.Send(n.Ctx, customer, id, turns.Draft{Text: "Hello."}); err != nil {
		panic(err)
	}
	return assert.Must(n.Reader.Wait(n.Ctx, Sam, id))
}
