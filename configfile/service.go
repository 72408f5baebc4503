package configfile

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/channel/slack"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/web/httpserver"
	"github.com/okaygate/okaygate/server"
)

// A Service is a running config file: its agent, its MCP servers, its connection to Slack and its HTTP
// routes. It is safe for concurrent use.
//
// Call [Service.Serve] to give it a port, or use it as a handler in your own server. The advice for
// a [server.Handler] then applies to it too.
type Service struct {
	// Agent is the open agent. [Service.Close] closes it.
	Agent *okaygate.Agent

	api        *server.Handler
	routes     http.Handler
	log        *slog.Logger
	drainLimit time.Duration

	clicks     *slack.ClickHandler // nil without Slack
	stopSocket context.CancelFunc
	stopMCP    func()

	shutdownOnce sync.Once
}

// Open opens the agent, and starts to receive clicks from Slack. From now on, an MCP server's command
// is started when a call first needs it. The service runs until it is closed, even if ctx ends.
//
// A File can be opened only once, even if that fails. Load the file again to open another service.
func (f *File) Open(ctx context.Context) (*Service, error) {
	cfg, err := f.config()
	if err != nil {
		return nil, err
	}
	if f.opened.Swap(true) {
		return nil, errors.New("configfile: this File has been opened before; load the file again")
	}
	log := cmp.Or(f.Server.Logger, f.Agent.Logger, slog.Default())
	cfg.WarnOfSkippedLinks(log)

	for _, mcp := range cfg.MCP {
		mcp.SetLogger(log)
	}
	// The agent resumes stored work as it opens, and that work may need an MCP server.
	s := &Service{log: log, drainLimit: cfg.Drain, stopMCP: cfg.MCP.Enable()}
	if s.Agent, err = okaygate.Open(ctx, f.Agent); err != nil {
		s.stopMCP()
		return nil, err
	}
	api := f.Server
	api.Agent, api.Logger = s.Agent, log
	if s.api, err = server.New(api); err != nil {
		defer s.stopMCP()
		return nil, errors.Join(err, s.Agent.Close())
	}

	cfg.Help.Translate(sealed.Unwrap(s.Agent).Messages)
	s.routes = cfg.Help.Mount(s.api)
	ctx, s.stopSocket = context.WithCancel(context.WithoutCancel(ctx))
	if cfg.Slack != nil {
		engine := sealed.Unwrap(s.Agent)
		s.clicks = cfg.Slack.Open(ctx, engine.Staff, engine.Actions, log)
		s.routes = s.clicks.Mount(s.routes)
	}
	return s, nil
}

// ServeHTTP serves the HTTP API, the inbox, the chat, the help centre's pages and Slack's requests.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

// Serve serves HTTP on l until ctx ends or l fails. Then it waits for the requests and the work in
// progress, for no longer than the file's drain, and closes l and the service. It returns nil after
// a clean shutdown.
func (s *Service) Serve(ctx context.Context, l net.Listener) error {
	srv := httpserver.New(s, s.log)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return httpserver.Serve(srv, l) })

	<-ctx.Done()
	s.log.Info("draining", "limit", s.drainLimit)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.drainLimit)
	defer cancel()
	s.Drain()
	_ = srv.Shutdown(ctx) // connections that are still open are closed below
	return errors.Join(s.shutdown(ctx), srv.Close(), group.Wait())
}

// Drain does what [server.Handler.Drain] does, and disconnects from Slack's Socket Mode. If you use
// your own server, pass Drain to [http.Server.RegisterOnShutdown].
func (s *Service) Drain() {
	s.api.Drain()
	s.stopSocket()
}

// Close waits for the clicks, turns and writes in progress, for no longer than the file's drain. Then
// it does what [okaygate.Agent.Close] does, and stops the MCP servers. If you use your own server, shut
// that down first. Close returns nil if the service is already closed.
func (s *Service) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), s.drainLimit)
	defer cancel()
	return s.shutdown(ctx)
}

// shutdown stops each part before the parts that it uses.
func (s *Service) shutdown(ctx context.Context) (err error) {
	s.shutdownOnce.Do(func() {
		s.Drain()
		if s.clicks != nil {
			s.clicks.Close(ctx)
		}
		err = s.Agent.Shutdown(ctx)
		s.stopMCP()
	})
	return err
}
