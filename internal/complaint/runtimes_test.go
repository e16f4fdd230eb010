package complaint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// summary is a complaint's kind and subject, followed by the other fields that a caller acts on.
func summary(c Complaint) string {
	parts := []string{string(c.Kind), c.Subject}
	for _, field := range [][2]string{{"module", c.Module}, {"needs", c.Needs}, {"has", c.Has}, {"value", c.Value}, {"run", c.Command}} {
		if field[1] != "" {
			parts = append(parts, field[0]+"="+field[1])
		}
	}
	if len(c.Variables) > 1 || len(c.Variables) == 1 && c.Variables[0] != c.Subject {
		parts = append(parts, "variables="+strings.Join(c.Variables, ","))
	}
	if c.Survived {
		parts = append(parts, "survived")
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// The texts are what real runtimes print. testdata/renew makes them anew.
func TestRuntimes(t *testing.T) {
	t.Parallel()
	want := map[string]string{
		"dotnet/assembly-missing":        "no-module Notes.Core",
		"dotnet/defect":                  "defect",
		"dotnet/file-forbidden":          "forbidden /logs",
		"dotnet/file-locked":             "locked /srv/notes/notes.db",
		"dotnet/file-missing":            "no-file /etc/appsettings.json",
		"dotnet/library-missing":         "no-library libnotes.so",
		"dotnet/program-missing":         "no-program pwsh-next",
		"dotnet/refused":                 "refused 127.0.0.1:8090",
		"dotnet/unresolved":              "unresolved api.notes.invalid:443",
		"dotnet/framework-missing":       "wrong-version .NET needs=99.0.0",
		"go/defect":                      "defect",
		"go/file-forbidden-logfmt":       "forbidden /notes.log",
		"go/file-missing-json":           "no-file /etc/notes/notes.yaml",
		"go/flag-unknown":                "bad-argument -stdio",
		"go/port-taken":                  "port-taken 8080",
		"go/program-missing":             "no-program gopls-next",
		"go/refused":                     "refused 127.0.0.1:5432",
		"go/unresolved":                  "unresolved api.notes.invalid",
		"java/class-missing":             "no-module org.postgresql.Driver",
		"java/class-too-new":             "wrong-version java needs=55 has=17",
		"java/enum-invalid":              "bad-setting value=SOUND_ASLEEP",
		"java/file-forbidden":            "forbidden /logs",
		"java/file-in-cause":             "no-file build/run",
		"java/file-missing":              "no-file /etc/notes/notes.properties",
		"java/library-missing":           "no-library notesjni",
		"java/port-taken":                "port-taken",
		"java/program-missing":           "no-program adb",
		"java/refused":                   "refused",
		"java/unresolved":                "unresolved db.notes.invalid",
		"java/variable-null":             "defect",
		"java/jar-missing":               "no-file notes.jar",
		"java/main-class-missing":        "no-module com.example.Notes",
		"java/option-unknown":            "bad-argument --enable-notes",
		"launchers/npx-registry-refused": "no-registry 127.0.0.1:4873",
		"launchers/npm-script-missing":   "no-script serve",
		"launchers/uv-program-missing":   "no-program notes-mcp",
		"launchers/uv-package-missing":   "no-package notes-mcp",
		"launchers/uv-registry-refused":  "no-registry 127.0.0.1:3141",
		"launchers/uv-python-missing":    "wrong-version python needs=3.99",
		"launchers/uv-option-unknown":    "bad-argument -y",
		"node/builtin-missing":           "new-feature node:future module=node needs=>=16.11",
		"node/defect":                    "defect",
		"node/defect-after-logged-error": "defect",
		"node/export-moved":              "moved gone module=node:path",
		"node/file-forbidden":            "forbidden /logs",
		"node/file-is-folder":            "wrong-type /etc",
		"node/file-missing":              "no-file /etc/notes/My Notes.json",
		"node/heap":                      "exhausted",
		"node/json-damaged":              "unparsable",
		"node/module-missing":            "no-module left-pad",
		"node/native-damaged":            "other-machine /srv/notes/addon.node",
		"node/option-unknown":            "bad-argument --verbose",
		"node/package-missing":           "no-module @scope/notes",
		"node/port-taken":                "port-taken 3000",
		"node/program-missing":           "no-program ffmpeg",
		"node/program-missing-in-shell":  "no-program helm-next",
		"node/refused":                   "refused 127.0.0.1:5432",
		"node/refused-both-families":     "refused 127.0.0.1:6379",
		"node/refused-fetch":             "refused 127.0.0.1:11434",
		"node/socket-missing":            "refused /run/notes/notes.sock",
		"node/undefined-constant":        "defect",
		"node/unresolved":                "unresolved api.notes.invalid",
		"node/url-invalid":               "bad-setting value=notes.example.com",
		"node/variable-in-cause":         "no-variable NOTES_URL",
		"node/variable-thrown":           "no-variable NOTES_TOKEN",
		"python/argument-invalid":        "bad-argument --transport value=http",
		"python/argument-missing":        "no-argument --vault",
		"python/argument-unknown":        "bad-argument --stdio",
		"python/attribute-moved":         "moved gone module=json",
		"python/aws-region":              "no-setting region",
		"python/click-option-missing":    "no-argument --repository",
		"python/database-locked":         "locked",
		"python/database-unopened":       "no-file /nowhere/notes.db",
		"python/defect":                  "defect",
		"python/encoding":                "undecodable charmap",
		"python/extra-missing":           "no-module typerx run=pip install 'notes[cli]'",
		"python/file-forbidden":          "forbidden /var/log/notes",
		"python/file-missing":            "no-file credentials.json",
		"python/in-task-group":           "no-file /etc/notes/notes.yaml",
		"python/json-damaged":            "unparsable",
		"python/key-missing":             "defect variables=USER_ID",
		"python/keyword-moved":           "moved capabilities module=JSONDecoder.__init__",
		"python/logged":                  "no-file /etc/notes/notes.ini",
		"python/module-missing":          "no-module dotenvx",
		"python/name-moved":              "moved gone module=json",
		"python/number-invalid":          "bad-setting value=80a variables=NOTES_PORT",
		"python/port-taken":              "port-taken 8000",
		"python/program-missing":         "no-program git-lfs",
		"python/prompt":                  "no-terminal",
		"python/refused":                 "refused 127.0.0.1:5432",
		"python/refused-asyncio":         "refused 127.0.0.1:7687",
		"python/refused-requests":        "refused 127.0.0.1:8123",
		"python/settings-invalid":        "bad-setting port value=x variables=PORT",
		"python/settings-missing":        "no-setting api_key, base_url variables=API_KEY,BASE_URL",
		"python/toml-damaged":            "unparsable",
		"python/unresolved":              "unresolved api.notes.invalid",
		"python/unresolved-requests":     "unresolved api.notes.invalid:443",
		"python/variable-missing":        "no-variable TOKEN",
		"python/zone-invalid":            "bad-setting value=CEST",
		"ruby/defect":                    "defect",
		"ruby/file-forbidden":            "forbidden /logs",
		"ruby/file-missing":              "no-file /etc/notes/notes.yml",
		"ruby/gem-missing":               "no-module fast-mcp",
		"ruby/module-missing":            "no-module fast_mcp",
		"ruby/option-unknown":            "bad-argument --stdio",
		"ruby/program-missing":           "no-program pandoc-next",
		"ruby/refused":                   "refused 127.0.0.1:5432",
		"ruby/variable-missing":          "no-variable TOKEN",
		"rust/defect":                    "defect",
		"rust/file-forbidden":            "forbidden /logs",
		"rust/file-missing":              "no-file /etc/notes/notes.toml",
		"rust/port-taken":                "port-taken",
		"rust/program-missing":           "no-program rust-analyzer-next",
		"rust/refused":                   "refused",
		"rust/unresolved":                "unresolved db.notes.invalid:5432",
		"rust/variable-missing":          "no-variable NOTES_TOKEN",
		"system/dash-program-missing":    "no-program jq-next",
		"system/bash-program-missing":    "no-program jq-next",
		"system/env-program-missing":     "no-program node-next",
		"system/bash-variable-unset":     "no-variable TOKEN",
		"system/dash-variable-unset":     "no-variable TOKEN",
		"system/bash-file-missing":       "no-file venv/bin/activate",
		"system/dash-folder-missing":     "no-file /srv/notes",
		"system/bash-file-forbidden":     "forbidden /notes.log",
		"system/perl-module-missing":     "no-module Notes/Server.pm",
		"system/loader-library-missing":  "no-library libnotes.so.3",
		"system/loader-symbol-missing":   "wrong-version ./notes",
		"system/loader-glibc-old":        "wrong-version glibc needs=2.99",
	}
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, section := range strings.Split("\n"+string(data), "\n-- ")[1:] {
			fault, text, _ := strings.Cut(section, " --\n")
			name := strings.TrimSuffix(filepath.Base(file), ".txt") + "/" + fault
			c := Read(text).Complaint
			if got := summary(c); got != want[name] {
				t.Errorf("%q: %q, // want %q", name, got, want[name])
			}
			if !strings.HasPrefix(text, "{") && !strings.Contains(text, "level=") && (c.Line == "" || !strings.Contains(text, c.Line)) {
				t.Errorf("%s: the line %q is not in the text", name, c.Line)
			}
			delete(want, name)
		}
	}
	for name := range want {
		t.Errorf("%s has no text", name)
	}
}
