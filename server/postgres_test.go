package server_test

import (
	"testing"

	"github.com/okaygate/okaygate/internal/testutil/pgtest"
	"github.com/okaygate/okaygate/postgres"
)

func TestOnPostgreSQL(t *testing.T) {
	t.Parallel()
	url := pgtest.New(t).URL
	inSchema := func(r *rig) { r.agentConfig.Store = postgres.URL(must(pgtest.Schema(r.ctx, url))) }
	t.Run("unread", func(t *testing.T) { checkUnread(newRig(t, inSchema)) })
	t.Run("an edit", func(t *testing.T) { checkSameAmount(newRig(t, inSchema, inGerman)) })
	t.Run("a send-back", func(t *testing.T) { checkSendBack(t, inSchema) })
}
