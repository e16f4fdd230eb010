package clients

import (
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcp-doctor/internal/environ"
)

type files map[string]string

// machine is a user called sam in the folder ~/project, on a system that holds only these files.
func machine(system string, held files, vars ...string) Machine {
	m := Machine{Dir: "/home/sam/project", DesktopPath: []string{"/usr/bin", "/bin"},
		Env: environ.Env{OS: system, Vars: []string{"HOME=/home/sam", "USER=sam", "PATH=/opt/node/bin:/usr/bin"}}}
	if system == "windows" {
		m.Dir, m.DesktopPath = `C:\Users\sam\project`, []string{`C:\Windows`}
		m.Env.Vars = []string{`USERPROFILE=C:\Users\sam`, `Path=C:\node`, "PATHEXT=.EXE;.CMD", `SystemRoot=C:\Windows`}
	}
	m.Env = m.Env.With(vars...)
	m.ReadFile = func(name string) ([]byte, error) {
		if text, ok := held[name]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}
	m.Glob = func(pattern string) (found []string) {
		for _, name := range slices.Sorted(maps.Keys(held)) {
			for ; name != ""; name = m.parent(name) {
				if ok, _ := path.Match(slashed(pattern), slashed(name)); ok && !slices.Contains(found, name) {
					found = append(found, name)
				}
			}
		}
		return found
	}
	return m
}

func linux(vars ...string) Machine { return machine("linux", nil, vars...) }

// load reads text as a file that the user named.
func load(t testing.TB, client, file, text string, m Machine) *Config {
	t.Helper()
	config, err := Load(SourceFor(file, Named(client), []byte(text), m), []byte(text), m)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// discover loads every candidate that exists.
func discover(t *testing.T, m Machine) (configs []*Config) {
	t.Helper()
	for _, source := range Candidates(m) {
		if data, err := m.read(source.Path); err == nil {
			config, err := Load(source, data, m)
			if err != nil {
				t.Fatal(err)
			}
			configs = append(configs, config)
		}
	}
	Shadow(configs)
	return configs
}

// wrap puts one entry, written as JSON, in a file of the client's. JSON is also YAML.
func wrap(client, entry string) string {
	switch c := Named(client); {
	case c.listed != "":
		entry = `[{"` + c.listed + `": "notes", ` + entry[1:] + "]"
		if c.root == "" {
			return entry
		}
		return `{"` + c.root + `": ` + entry + "}"
	case client == "codex":
		return "[mcp_servers.notes]\n" + entry + "\n"
	default:
		return "{\"" + c.root + "\": {\n  \"notes\": " + entry + "\n}}\n"
	}
}

func one(t testing.TB, client, entry string, m Machine) *Config {
	t.Helper()
	config := load(t, client, "/tmp/config", wrap(client, entry), m)
	if len(config.Entries) != 1 {
		t.Fatalf("%d entries; problems: %+v", len(config.Entries), config.Problems)
	}
	return config
}

// summary gives each problem's code, with ! if it is fatal and + if it has a repair.
func summary(config *Config) string {
	var words []string
	for _, p := range config.problems() {
		word := p.Code
		if p.Fatal {
			word += "!"
		}
		if p.Repair != "" {
			word += "+"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// mendOne makes the first repair on offer. It returns nil when there is none.
func mendOne(config *Config) (*Config, error) {
	for _, problem := range config.Problems {
		if problem.Repair != "" {
			return config.Repair(problem)
		}
	}
	for _, entry := range config.Entries {
		for _, problem := range entry.Server.Problems {
			if problem.Repair != "" {
				return config.Apply(entry.Server, Edit{Repair: problem.ID})
			}
		}
	}
	return nil, nil
}

func mendAll(t testing.TB, config *Config) *Config {
	t.Helper()
	for range 20 {
		next, err := mendOne(config)
		if err != nil {
			t.Fatalf("%v in\n%s", err, config.Data)
		}
		if next == nil {
			return config
		}
		config = next
	}
	t.Fatalf("the repairs never settle:\n%s", config.Data)
	return nil
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func variable(entry Entry, name string) string {
	if value, ok := (environ.Env{Vars: entry.Launch.Env}).Lookup(name); ok {
		return value
	}
	return "(unset)"
}
