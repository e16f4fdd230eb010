package clients

import (
	"testing"

	"mcp-doctor/internal/evidence"
)

func TestSingleWorksForEveryClient(t *testing.T) {
	argv := []string{"node", "my server.js", `--say="it's"`, ""}
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			config, err := Single(Named(name), "notes", Edit{Argv: argv}, linux())
			if err != nil {
				t.Fatal(err)
			}
			expect(t, "problems", summary(config), "")
			expect(t, "name", config.Entries[0].Server.Name, "notes")
			expect(t, "argv", config.Entries[0].Launch.Argv, argv)

			if config, err = Single(Named(name), "notes", Edit{URL: "https://example.com/mcp"}, linux()); err != nil {
				t.Fatal(err)
			}
			expect(t, "refused", summary(config) != "", name == "claude-desktop")
			expect(t, "url", config.Entries[0].Launch.URL, "https://example.com/mcp")
			expect(t, "transport", config.Entries[0].Launch.Transport, evidence.HTTP)
		})
	}
}
