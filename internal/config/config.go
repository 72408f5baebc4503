// Package config turns okaygate.yaml into the values that a Go user writes by hand. It calls
// nothing while it loads, and reports every problem that it can find at once, each at its line.
// docs/config.md describes the file.
package config

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/backend/credential"
	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/channel/email"
	"github.com/okaygate/okaygate/internal/channel/slack"
	"github.com/okaygate/okaygate/internal/config/expr"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/text/textfile"
	"github.com/okaygate/okaygate/server"
)

const (
	defaultListen       = "127.0.0.1:8080"
	defaultStore        = "okaygate.db"
	defaultDrain        = 25 * time.Second
	defaultRequestBytes = 1 << 20
	defaultBackendBytes = 1 << 20
)

// A Config is a valid config file. It holds secrets: do not log it.
type Config struct {
	Listen        string
	MetricsListen string // empty if it is not set
	Store         string // an absolute path, or a postgres:// URL
	StoreLine     int    // 0 if it is not set

	StoreConnections int // to PostgreSQL; 0 for the default

	// Agent has no Model and no Store. A zero value in it means okaygate's default.
	Agent okaygate.Config

	Model        Model
	Customers    server.JWT
	SignInURL    string // empty if it is not set
	BackendToken string
	OIDC         *server.OIDC // nil if it is not set
	Origins      []string     // for CORS
	Chat         server.Chat
	Slack        *slack.App     // nil if it is not set; else one of Agent.Notifiers
	Email        *email.Channel // nil if it is not set; else one of Agent.Channels
	RequestBytes int64
	Requests     int // 0 for the server's default
	Drain        time.Duration
	Tools        []ToolInfo // in the order of Agent.Tools
	Rules        []RuleInfo
	Roles        []string // the roles that rules and escalations ask for
	MCP          MCPServers

	// These are set by [Config.OpenHelp], if there is a help centre.
	Help        *help.Centre
	HelpSkipped []Skipped
	helpCentre  *helpCentre
}

// Model says which Claude model to use. A zero value means the default of package claude.
type Model struct {
	Name, BaseURL, APIKey, Effort string
	MaxTokens                     int
	Headers                       map[string]string
	Cloud                         []option.RequestOption // reaches Bedrock or Vertex AI, with its credentials; nil for neither

	IdleTimeout, OutageLimit time.Duration

	ClaimChecker string // a second model's name, or empty for none
}

// ToolInfo describes a tool to whoever checks the config. It holds no secret.
type ToolInfo struct {
	Name       string
	Effect     string // read or write
	Method     string // the HTTP method
	Public     bool   // whether authorize is anyone
	Guests     bool
	Internal   bool
	Idempotent bool
	Rules      int
}

// RuleInfo says where a rule is. Its name is its when, or "otherwise".
type RuleInfo struct {
	Tool string `json:"tool"`
	Name string `json:"rule"`
	Line int    `json:"line"`
}

// An Env looks up an environment variable, as [os.LookupEnv] does.
type Env func(name string) (string, bool)

// Load reads a config file. If the file can be read, any error is [Problems].
func Load(path string, env Env) (*Config, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, env)
}

// Parse is [Load] for a file that has been read. The name appears in messages, and paths are
// relative to its folder.
func Parse(name string, text []byte, env Env) (*Config, error) {
	return parse(name, text, &loader{env: env})
}

func parse(name string, text []byte, l *loader) (*Config, error) {
	dir, err := filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	decoded, err := decodeText(name, text)
	if err != nil {
		return nil, err
	}
	l.file, l.dir = name, dir
	var c *Config
	if root := l.parseYAML(decoded); root != nil {
		c = l.config(root)
	}
	if len(l.problems) > 0 {
		return nil, l.problems.sorted()
	}
	return c, nil
}

// A loader holds the state of one call of Parse. The results of its methods are valid only if
// it ends with no problems.
type loader struct {
	file, dir       string
	env             Env          // nil in a file that has no variables
	eval            *EvalOptions // nil unless the config is loaded for an eval
	servers         MCPServers
	credentials     map[string]*credential.Source
	allRules        []RuleInfo
	claimMentions   int // how many expressions, templates and lookups so far may read the customer's claims
	idMentions      int // and how many may read the customer's ID
	roles           []string
	problems        Problems
	backendBytes    int64
	schemaVariables expr.Source // the variables of input schemas, which a hint could repeat
}

func (l *loader) config(root *node) *Config {
	root.dropAnchors()
	l.dropUnused(root)
	f := l.fields(root, "listen", "metrics_listen", "public_url", "store", "store_connections", "cors_origins", "drain", "retention", "timezone", "locale", "messages", "instructions", "instructions_file",
		"model", "customers", "reviewers", "backend_token", "limits", "review_all", "spend", "prices", "credentials", "mcp_servers", "tools", "help_centre", "webhooks", "slack", "email", "chatwoot", "chat")
	c := &Config{
		Listen:        cmp.Or(l.address(f.at["listen"]), defaultListen),
		MetricsListen: l.address(f.at["metrics_listen"]),
		OIDC:          l.oidc(f.at["reviewers"]),
		BackendToken:  l.backendToken(f.at["backend_token"]),
		Origins:       l.origins(f.at["cors_origins"]),
		Slack:         l.slack(f.at["slack"]),
		Chat:          l.chat(f.at["chat"]),
		Drain:         cmp.Or(l.duration(f.at["drain"]), defaultDrain),
		Agent: okaygate.Config{
			Instructions: l.instructions(f.at["instructions"], f.at["instructions_file"]),
			Retention:    l.duration(f.at["retention"]),
			Timezone:     l.timezone(f.at["timezone"]),
			PublicURL:    l.publicURL(f.at["public_url"]),
			Locale:       l.locale(f.at["locale"]),
			ReviewAll:    l.boolean(f.at["review_all"]),
			Notifiers:    l.webhooks(f.at["webhooks"]),
			Spend:        l.spend(f.at["spend"]),
			Prices:       l.prices(f.at["prices"]),
		},
	}
	c.Customers, c.Agent.TellModel, c.SignInURL, c.Agent.Guests = l.customers(l.need(f, "customers", "the file", "add customers with a secret, or with jwks_url, issuer and audience"))
	c.Store, c.StoreLine = l.store(f.at["store"])
	c.StoreConnections = l.storeConnections(f.at["store_connections"])
	if c.Slack != nil {
		c.Agent.Notifiers = append(c.Agent.Notifiers, sealed.Wrap[outbox.Sink](c.Slack))
	}
	c.Agent.Channels = append(c.Agent.Channels, l.chatwoot(f.at["chatwoot"])...)
	if c.MetricsListen == c.Listen && !strings.HasSuffix(c.Listen, ":0") {
		l.report(f.at["metrics_listen"].line, "metrics_listen is the same as listen; give it another port")
	}
	c.Model, c.Agent.MaxSteps = l.model(f.at["model"])
	c.Agent.OutageLimit = c.Model.OutageLimit
	l.limits(f.at["limits"], c)
	l.readCredentials(f.at["credentials"])
	l.servers = l.mcpServers(f.at["mcp_servers"])
	c.MCP = l.servers
	c.Agent.Tools, c.Tools = l.tools(f.at["tools"])
	c.Agent.Messages = l.messages(f.at["messages"], c.Agent.Tools)
	c.Rules, c.Roles = l.allRules, l.roles
	l.checkRoles(root, c.OIDC)
	c.helpCentre = l.helpCentre(f)
	l.email(f, c)
	return c
}
