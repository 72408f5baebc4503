package cli

import (
	"github.com/okaygate/okaygate/internal/config"
)

// loadWithHelp is load for a command that needs the help centre's articles.
func (r *run) loadWithHelp() (*config.Config, error) {
	cfg, err := r.load()
	if err == nil {
		err = cfg.OpenHelp()
	}
	if err != nil {
		return nil, err
	}
	for _, link := range cfg.HelpUnread {
		r.warnings().Warn("a link in the help centre was not read; only a relative one to a file inside its folder is", "link", link)
	}
	return cfg, nil
}
