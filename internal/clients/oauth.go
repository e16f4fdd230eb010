package clients

import (
	"cmp"
	"slices"
	"strings"

	"mcp-doctor/internal/document"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/lazy"
)

// OAuth is what an entry says about signing in. Any part may be empty.
type OAuth struct {
	ClientID, ClientSecret string
	// Redirect is where the browser is to return.
	Redirect string
	Scopes   []string
}

const wholeReference lazy.Pattern = `^(?:\$\{?|\$?\{env:)([A-Za-z_]\w*)\}?$`

// OAuth reads an entry's oauth or auth, in the spelling of any client.
func (c *Config) OAuth(entry Entry, env environ.Env) OAuth {
	if !c.Parsed() {
		return OAuth{}
	}
	node := c.doc.Find(entry.Server.Key)
	settings := map[string]string{}
	for _, holder := range []*document.Node{node, node.Get("auth"), node.Get("oauth")} {
		for _, member := range cmp.Or(holder, &document.Node{}).Members {
			text := member.Value.Text
			for _, item := range member.Value.Items {
				text += " " + item.Text
			}
			if _, name := wholeReference.Find([]string{text}); name != "" {
				text = env.Get(name)
			}
			settings[strings.ToLower(strings.ReplaceAll(member.Key, "_", ""))] = text
		}
	}
	oauth := OAuth{ClientID: settings["clientid"], ClientSecret: settings["clientsecret"], Redirect: settings["redirecturi"],
		Scopes: slices.Concat(strings.Fields(settings["scopes"]), strings.Fields(settings["scope"]))}
	if port := settings["callbackport"]; port != "" {
		oauth.Redirect = "http://localhost:" + port + "/callback" // as Claude Code has it
	}
	return oauth
}
