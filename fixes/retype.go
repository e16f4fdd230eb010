package fixes

import (
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
)

// Retype turns the entry as it is written into a corrected copy of it. Its title gives no value of a variable or header.
func Retype(c *evidence.Case, id string, meant evidence.Server) Fix {
	typed, fix := c.Server, Fix{ID: id, Reach: Respelling}
	masker := redact.New()
	masker.LearnArgs(meant.Argv)
	masker.LearnURL(meant.URL)
	var steps []string
	if !slices.Equal(typed.Argv, meant.Argv) {
		fix.Edit.Argv = meant.Argv
		steps = append(steps, "write the command line as "+launchers.Quote(c.OS, masker.Args(meant.Argv)...))
	}
	pairs := func(kind string, old, corrected []string) (changed []string) {
		for i, pair := range corrected {
			name, _ := environ.Split(pair)
			if i >= len(old) {
				changed, steps = append(changed, pair), append(steps, "move "+name+" to env")
				continue
			}
			if oldName, _ := environ.Split(old[i]); oldName != name {
				fix.Edit.Rename = append(fix.Edit.Rename, clients.Renaming{From: oldName, To: name})
				steps = append(steps, fmt.Sprintf("correct the name of the %s to %s", kind, name))
			} else if old[i] != pair {
				steps = append(steps, fmt.Sprintf("correct the value of the %s %s", kind, name))
			}
			if old[i] != pair {
				changed = append(changed, pair)
			}
		}
		return changed
	}
	fix.Edit.Env, fix.Edit.Headers = pairs("variable", typed.Env, meant.Env), pairs("header", typed.Headers, meant.Headers)
	if typed.Cwd != meant.Cwd {
		fix.Edit.Cwd, steps = meant.Cwd, append(steps, "set the entry's cwd to "+meant.Cwd)
	}
	if typed.URL != meant.URL {
		fix.Edit.URL, steps = meant.URL, append(steps, "write the URL as "+masker.Text(meant.URL))
	}
	fix.Title = strings.Join(steps, ", and ")
	return fix
}

// UseNearMiss writes what is on disk in the place of what names nothing.
func UseNearMiss(c *evidence.Case, id string, miss evidence.NearMiss) Fix {
	fix := Fix{ID: id, Title: fmt.Sprintf("write %s in its place", miss.Found), Reach: OtherName}
	if miss.Respelt {
		fix.Reach = Respelling
	}
	switch words := launchers.Parse(c.Launch.Argv).Words; {
	case miss.Place == evidence.InCwd:
		fix.Edit.Cwd = miss.Found
	case miss.Place == evidence.InEnv:
		fix.Edit.Env = []string{miss.Variable + "=" + miss.Found}
	case miss.Word+miss.Width <= len(words):
		option := strings.TrimSuffix(words[miss.Word], miss.Path)
		fix = ReplaceWords(c, fix.Reach, id, fix.Title, miss.Word, miss.Width, option+miss.Found)
	}
	return fix
}
