package doctor

import (
	"os"
	"slices"
	"strings"
	"time"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/recording"
	"mcp-doctor/proxy"
)

// maxRecordingAge is for how long a recording stands in for the model of a client.
const maxRecordingAge = 7 * 24 * time.Hour

// recordingsFor lists the proxy's recent recordings that an entry could have made, the latest first.
func (d *Doctor) recordingsFor(config *clients.Config, entry clients.Entry) []*recording.Recording {
	if config.Path == "" || entry.Launch.Transport != evidence.Stdio || d.options.Home == "" {
		return nil
	}
	recent := slices.Concat(d.recordings(proxy.LogFolder(d.options.Home)), d.recordings(logDirOf(entry.Server.Proxy)))
	slices.SortStableFunc(recent, func(a, b *recording.Recording) int { return b.Time.Compare(a.Time) })
	return slices.DeleteFunc(recent, func(r *recording.Recording) bool { return !sameCommand(r.Header, entry) })
}

// lastRecording picks the one whose failures count for an entry, or nil. That takes less certainty than repeating its launch.
func lastRecording(recordings []*recording.Recording, config *clients.Config, entry clients.Entry) *recording.Recording {
	for _, r := range recordings {
		client := recordedClient(r)
		sameClient := client == nil || client.Client == config.Client.Client || config.Client.Generic()
		if sameClient && (unchanged(r.Header, config, entry) || r.Entry == nil && r.Server == entry.Server.Name) {
			return r
		}
	}
	return nil
}

// proxiedLaunch takes the launch from the latest recording of this entry under this client.
func proxiedLaunch(recordings []*recording.Recording, config *clients.Config, entry clients.Entry) *evidence.Launch {
	for _, r := range recordings {
		if !unchanged(r.Header, config, entry) {
			continue
		}
		// A file for no client in particular takes the client that ran this very entry, or else any unknown one.
		client := recordedClient(r)
		if client != nil && client.Client == config.Client.Client || config.Client.Generic() && (r.Entry != nil || client == nil && entry.Server.Proxy != nil) {
			launch := launchFrom(r, entry)
			// A workspace may be gone, and nothing can be started without knowing PATH.
			if _, err := os.Stat(launch.Dir); err == nil && !slices.ContainsFunc(launch.Unknown, func(name string) bool { return strings.EqualFold(name, "PATH") }) {
				return launch
			}
		}
	}
	return nil
}

func recentRecordings(folder string) (recent []*recording.Recording) {
	for _, path := range proxy.Recordings(folder) {
		r, ok := peek(path)
		if ok && time.Since(r.Time) > maxRecordingAge {
			break
		} else if ok && r.Host.OS == hostOS {
			recent = append(recent, r)
		}
	}
	return recent
}

func peek(path string) (*recording.Recording, bool) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	r, ok := recording.Peek(file)
	if ok {
		r.Path = path
	}
	return r, ok
}

func logDirOf(proxy []string) string {
	for i, word := range proxy {
		if dir, ok := strings.CutPrefix(word, "--log-dir="); ok {
			return dir
		} else if word == "--log-dir" && i+1 < len(proxy) {
			return proxy[i+1]
		}
	}
	return ""
}

// ownNames lists the variables that an entry sets itself.
func ownNames(entry clients.Entry) (names []string) {
	for _, pair := range entry.Server.Env {
		name, _ := environ.Split(pair)
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// RecordedEntry describes, for the proxy's recording, the entry of a config that runs this command under this name.
// It is nil if there is none.
func RecordedEntry(config *clients.Config, name string, argv []string) *recording.Entry {
	entries := slices.DeleteFunc(slices.Clone(config.Entries), func(e clients.Entry) bool { return e.Server.Name != name || e.Server.Proxy == nil })
	if len(entries) > 1 {
		entries = slices.DeleteFunc(entries, func(e clients.Entry) bool { return !slices.Equal(e.Launch.Argv, argv) })
	}
	if len(entries) != 1 {
		return nil
	}
	return &recording.Entry{Config: config.Path, Key: entries[0].Server.Key, Sets: ownNames(entries[0]),
		References: references(entries[0]), Cwd: entries[0].Server.Cwd}
}

// sameCommand reports whether a recording has an entry's words and variables, as far as it shows.
func sameCommand(h recording.Header, entry clients.Entry) bool {
	if len(h.Launch.Argv) != len(entry.Launch.Argv) {
		return false
	}
	for i, word := range entry.Launch.Argv {
		if word != h.Launch.Argv[i] && !slices.Contains(h.Hidden.Args, i) {
			return false
		}
	}
	recorded := environ.Env{OS: hostOS, Vars: h.Launch.Env}
	for _, pair := range (environ.Env{OS: hostOS, Vars: entry.Launch.Env}).Only(ownNames(entry)...).Vars {
		name, value := environ.Split(pair)
		// What the client makes of a reference, or of a PATH that it adds to, is for the recording to say.
		literal := slices.Contains(entry.Server.Env, pair) && (h.Entry == nil || !slices.Contains(references(entry), pair))
		if was, set := recorded.Lookup(name); literal && (!set || was != value && !slices.Contains(slices.Concat(h.Hidden.Variables, h.Hidden.Empty), name)) {
			return false
		}
	}
	return true
}

// unchanged reports whether the rest of an entry with the same command also stands as it was recorded.
func unchanged(h recording.Header, config *clients.Config, entry clients.Entry) bool {
	info, err := os.Stat(config.Path)
	if err != nil {
		return false
	}
	if h.Entry == nil {
		// A variable or folder that was taken out of the entry would not show.
		return !info.ModTime().After(h.Time.Add(time.Millisecond))
	}
	named, err := os.Stat(h.Entry.Config)
	return err == nil && os.SameFile(info, named) && slices.Equal(h.Entry.Key, entry.Server.Key) &&
		slices.Equal(h.Entry.Sets, ownNames(entry)) && (h.Hidden.Dir || h.Entry.Cwd == entry.Server.Cwd) &&
		slices.EqualFunc(h.Entry.References, references(entry), func(was, is string) bool {
			name, _ := environ.Split(is)
			return was == is || slices.Contains(h.Hidden.References, name)
		})
}

// launchFrom never guesses a masked value. It comes from the config or the terminal if the client takes it from there,
// and is otherwise left out.
func launchFrom(r *recording.Recording, entry clients.Entry) *evidence.Launch {
	launch := entry.Launch
	launch.Source, launch.Origin, launch.Env, launch.Answered = evidence.Recorded, r.Path, nil, r.Launch.Answered
	if !r.Hidden.Dir {
		launch.Dir = r.Launch.Dir
	}
	modelled := environ.Env{OS: hostOS, Vars: entry.Launch.Env}
	for _, pair := range r.Launch.Env {
		switch name, _ := environ.Split(pair); {
		case slices.Contains(r.Hidden.Empty, name):
			launch.Env = append(launch.Env, name+"=")
		case !slices.Contains(r.Hidden.Variables, name):
			launch.Env = append(launch.Env, pair)
		case modelled.Has(name):
			launch.Env = append(launch.Env, name+"="+modelled.Get(name))
		default:
			launch.Unknown = append(launch.Unknown, name)
		}
	}
	return &launch
}

// references lists the entry's variables that a client may not pass on as they are written.
func references(entry clients.Entry) []string {
	return slices.DeleteFunc(slices.Clone(entry.Server.Env), func(pair string) bool {
		return !strings.ContainsAny(pair, "$%{") && !strings.HasPrefix(strings.ToUpper(pair), "PATH=")
	})
}
