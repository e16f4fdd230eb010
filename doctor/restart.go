package doctor

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/platform"
)

// startSlack covers the coarseness of the two clocks that are compared.
const startSlack = 50 * time.Millisecond

// noteRestarts marks the entries that a running client has not read, because it started before they were written.
func (d *Doctor) noteRestarts(configs []*clients.Config) {
	running := map[string][]platform.Instance{}
	for _, config := range configs {
		client := config.Client
		if client.Restart == "" || config.Path == "" || len(config.Entries) == 0 || !config.Installed() {
			continue
		}
		if _, listed := running[client.Client]; !listed {
			running[client.Client] = platform.Instances(func(p evidence.Process) bool {
				owner := clients.OfProcess(p.Name, p.Command)
				return owner != nil && owner.Client == client.Client && !clients.IsHelper(p.Command)
			})
		}
		readers := slices.DeleteFunc(slices.Clone(running[client.Client]), func(i platform.Instance) bool { return !config.ReadBy(i.Home, i.Dir) })
		if len(readers) > 0 {
			noteUnread(config, slices.MaxFunc(readers, func(a, b platform.Instance) int { return a.Started.Compare(b.Started) }))
		}
	}
}

func noteUnread(config *clients.Config, client platform.Instance) {
	changed := modified(config.Path)
	if !changed.After(client.Started.Add(startSlack)) {
		return
	}
	// The time of a file that the client keeps rewriting says nothing. A copy that it saved after it started does.
	var earlier *clients.Config
	if copies, rewritten := config.SavedCopies(); rewritten {
		at := slices.IndexFunc(copies, func(path string) bool { return modified(path).After(client.Started) })
		if at < 0 {
			return
		}
		data, err := readFile(copies[at], config.Data)
		if err == nil {
			earlier, err = config.Reload(data)
		}
		if err != nil || !earlier.Parsed() {
			return
		}
	}
	for i := range config.Entries {
		entry := &config.Entries[i]
		if entry.Server.Skip != "" || earlier != nil && earlier.Has(entry.Server) {
			continue
		}
		problem := evidence.Problem{ID: "restart", Code: evidence.RestartNeeded, Help: config.Client.Restart,
			Message: fmt.Sprintf("%s (pid %d) has been running since %s, before this file was changed at %s, so it may not have this entry as it is now",
				config.Client.Title, client.PID, client.Started.Format(time.DateTime), changed.Format(time.DateTime))}
		if earlier == nil && slices.ContainsFunc(client.Descendants, func(command string) bool { return runs(command, entry.Launch.Argv) }) {
			problem.Aside, problem.Help = true, "it does run this command; if you changed the entry's other fields, "+problem.Help
		}
		// Clients write other settings into the file too, and nothing shows whether a remote server has been loaded.
		problem.Aside = problem.Aside || earlier == nil && entry.Launch.Transport != evidence.Stdio
		entry.Server.Problems = append(entry.Server.Problems, problem)
	}
}

// runs allows for the program's full path or interpreter, and for a launcher that drops its options from its title.
func runs(commandLine string, argv []string) bool {
	words := slices.DeleteFunc(slices.Clone(argv), func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(words) == 1 {
		return strings.Contains(strings.ToLower(commandLine), launchers.Program(words[0]))
	}
	words = words[min(1, len(words)):]
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(commandLine, word) })
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
