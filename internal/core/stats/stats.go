// Package stats says what is summed each day, and makes a report of the sums.
// They hold nothing about any customer, so they outlive erasure. Their names are
// part of the stored format.
package stats

import (
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/price"
)

// Cost names the sum of what the model cost.
const Cost = "cost"

// These name the sums that limit all guests together.
const (
	GuestCost   = "guest_cost" // the part of [Cost] that was for guests
	GuestStarts = "guest_starts"
	GuestCodes  = "guest_codes"
	GuestBytes  = "guest_bytes"
)

// A Counter keeps the sums.
type Counter interface {
	// AddStat adds to one of today's sums.
	AddStat(name string, n int64)

	// UndoStat takes back a 1 that was added to a sum on some day.
	UndoStat(day, name string)
}

func name(parts ...string) string { return strings.Join(parts, "\t") }

// Attempt counts a request that the API answered.
func Attempt(c Counter, u model.Usage, cost price.Cost) {
	const most = 1 << 32 // so that no usage that a gateway reports can overflow a sum
	c.AddStat(Cost, int64(cost))
	c.AddStat(name("tokens", "input"), min(u.Input, most))
	c.AddStat(name("tokens", "cache_write"), min(u.CacheWrite, most))
	c.AddStat(name("tokens", "cache_read"), min(u.CacheRead, most))
	c.AddStat(name("tokens", "output"), min(u.Output, most))
}

// A Wait is a range of the times that people wait for staff.
type Wait struct {
	Under time.Duration
	Name  string
}

// Waits are the ranges, shortest first.
var Waits = []Wait{
	{time.Minute, "under 1 min"}, {5 * time.Minute, "1 to 5 min"}, {30 * time.Minute, "5 to 30 min"},
	{4 * time.Hour, "30 min to 4 h"}, {24 * time.Hour, "4 to 24 h"}, {1<<63 - 1, "over 24 h"},
}

// rangeOf returns the name of the range that a wait is in.
func rangeOf(wait time.Duration) string {
	return Waits[slices.IndexFunc(Waits, func(w Wait) bool { return wait < w.Under })].Name
}

// A Rule is one rule of one tool.
type Rule struct{ Tool, Name string }

// A Report is the sums of some days.
type Report struct {
	Days     []string              // oldest first, as dates
	Costs    map[string]price.Cost // by day
	Tokens   map[string]int64      // by type
	Outcomes map[action.State]int64
	Waits    map[string]int64
	Answers  map[Rule]map[string]int64
	Totals   map[string]map[string]*big.Rat // what the writes that succeeded added, by total and day

	Resolved int64 // of the outcomes, those that were unknown at first

	Endings     map[Ending]int64
	Replies     map[string]int64 // first replies by staff, by their Wait
	ReplyMillis int64            // the sum of those waits
}

// NewReport returns an empty report for a number of days, ending with the day of now.
func NewReport(now time.Time, days int) *Report {
	r := &Report{
		Costs: map[string]price.Cost{}, Tokens: map[string]int64{}, Outcomes: map[action.State]int64{},
		Waits: map[string]int64{}, Answers: map[Rule]map[string]int64{}, Totals: map[string]map[string]*big.Rat{},
		Endings: map[Ending]int64{}, Replies: map[string]int64{},
	}
	for ago := days - 1; ago >= 0; ago-- {
		r.Days = append(r.Days, now.AddDate(0, 0, -ago).Format(time.DateOnly))
	}
	return r
}

// Add adds one day's sum to the report.
func (r *Report) Add(day, sum string, n int64) {
	if n == 0 { // all of it has been taken back
		return
	}
	switch parts := strings.Split(sum, "\t"); parts[0] {
	case Cost:
		r.Costs[day] += price.Cost(n)
	case "tokens":
		r.Tokens[parts[1]] += n
	case "outcome":
		r.Outcomes[action.State(parts[1])] += n
	case "wait":
		r.Waits[parts[1]] += n
	case "resolved":
		r.Resolved += n
	case "chat":
		r.Endings[Ending(parts[1])] += n
	case "reply":
		r.Replies[parts[1]] += n
	case "reply_ms":
		r.ReplyMillis += n
	case "total":
		r.addGroup(day, parts[1], parts[2], n)
	case "rule":
		rule := Rule{parts[1], parts[2]}
		if r.Answers[rule] == nil {
			r.Answers[rule] = map[string]int64{}
		}
		r.Answers[rule][parts[3]] += n
	}
}
