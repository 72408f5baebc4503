package sqlstore

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/okaygate/okaygate/internal/telemetry"
)

const sweepInterval = 2 * time.Second

// sweepArgs is the job that does what has come due. Deadlines are columns of
// the rows that they belong to, not jobs of their own, so a job that a crash
// loses takes nothing with it: the next one finds the same rows.
type sweepArgs struct{}

// Kind is stored in River's table, so it can never be dropped.
func (sweepArgs) Kind() string { return "okaygate_sweep" }

// StartJobs has River call sweep every few seconds, on one node at a time,
// until stop is called.
func (s *Store) StartJobs(log *slog.Logger, sweep func(context.Context)) (stop func() error, err error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[sweepArgs]) error {
		sweep(ctx)
		return nil
	}))
	client, err := river.NewClient(s.db.River, &river.Config{
		Logger:  telemetry.WarningsOnly(log),
		Workers: workers,
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(sweepInterval),
			func() (river.JobArgs, *river.InsertOpts) { return sweepArgs{}, &river.InsertOpts{MaxAttempts: 1} }, nil)},

		// On SQLite, listening is polling the one writer connection twenty
		// times a second.
		PollOnly:                    true,
		RescueStuckJobsAfter:        2 * time.Minute,
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return nil, err
	}
	if err := client.Start(context.Background()); err != nil {
		return nil, err
	}
	return func() error { return client.Stop(context.Background()) }, nil
}
