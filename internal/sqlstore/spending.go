package sqlstore

import (
	"hash/crc32"
	"time"

	"github.com/okaygate/okaygate/internal/price"
)

const spendingShards = 16

// Spend adds to today's cost.
func (t *Tx) Spend(cost price.Cost) {
	t.exec(`INSERT INTO spending (day, shard, cost) VALUES ($1, $2, $3)
		ON CONFLICT (day, shard) DO UPDATE SET cost = spending.cost + excluded.cost`,
		t.Now.Format(time.DateOnly), int64(crc32.ChecksumIEEE([]byte(t.Customer))%spendingShards), int64(cost))
}

// SpentToday reads today's cost.
func (t *Tx) SpentToday() (price.Cost, error) {
	sum, err := scan(t, scanInt, `SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM spending WHERE day = $1`, t.Now.Format(time.DateOnly))
	if err != nil {
		return 0, err
	}
	return price.Cost(sum[0]), nil
}
