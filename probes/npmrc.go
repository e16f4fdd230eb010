package probes

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-doctor/internal/environ"
	"mcp-doctor/platform"
)

// npmSetting reads one setting as npm would for this launch: from its options, its variables, then each npmrc.
func (s subject) npmSetting(name string) string {
	if value := s.npmOverride(name); value != "" {
		return value
	}
	for _, file := range s.npmrcFiles() {
		if value := s.npmrcValue(file, name); value != "" {
			return value
		}
	}
	return ""
}

func (s subject) npmOverride(name string) string {
	if option, ok := s.Option("--" + name); ok {
		return cmp.Or(option.Value, "true")
	}
	for _, pair := range slices.Backward(s.env.Vars) {
		key, value := environ.Split(pair)
		if value != "" && strings.EqualFold(strings.ReplaceAll(key, "_", "-"), "npm-config-"+name) {
			return value
		}
	}
	return ""
}

// npmProject is the folder that npm takes for the current project, or "".
func (s subject) npmProject() string {
	if option, ok := s.Option("--prefix"); ok {
		return s.path(option.Value)
	}
	if marker := nearest(s.dir, "package.json", "node_modules"); marker != "" {
		return filepath.Dir(marker)
	}
	return ""
}

func (s subject) npmrcFiles() []string {
	user := s.path(cmp.Or(s.npmOverride("userconfig"), "~/.npmrc"))
	files := []string{filepath.Join(cmp.Or(s.npmProject(), s.dir), ".npmrc"), user}
	if global := s.npmOverride("globalconfig"); global != "" {
		return append(files, s.path(global))
	}
	prefix := cmp.Or(s.npmOverride("prefix"), s.npmrcValue(user, "prefix"))
	if node, err := platform.LookPath("node", s.env.Vars, s.dir); prefix == "" && err == nil {
		node, _ = filepath.EvalSymlinks(node)
		if prefix = filepath.Dir(filepath.Dir(node)); s.env.OS == "windows" {
			prefix = filepath.Join(s.env.Get("APPDATA"), "npm")
		}
	}
	return append(files, filepath.Join(s.path(prefix), "etc", "npmrc"))
}

func (s subject) npmrcValue(file, name string) (value string) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if key, rest, ok := strings.Cut(line, "="); ok && strings.TrimSpace(key) == name {
			if value = strings.TrimSpace(rest); !strings.HasPrefix(value, `"`) && strings.ContainsAny(value, ";#") {
				value = strings.TrimSpace(value[:strings.IndexAny(value, ";#")])
			}
		}
	}
	for _, pair := range s.env.Vars {
		if key, replacement := environ.Split(pair); strings.Contains(value, "${") {
			value = strings.ReplaceAll(value, "${"+key+"}", replacement)
		}
	}
	return strings.Trim(value, `"'`)
}

func (s subject) npmCache() string {
	fallback := "~/.npm"
	if s.env.OS == "windows" {
		fallback = filepath.Join(cmp.Or(s.env.Get("LOCALAPPDATA"), s.env.Home()), "npm-cache")
	}
	return s.path(cmp.Or(s.npmSetting("cache"), fallback))
}
