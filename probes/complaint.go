package probes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// setting is a value that the entry gives the server.
type setting struct{ name, value string }

// settingsOf lists the entry's variables and the server's own arguments. An option's value goes by the option's name.
func settingsOf(s subject, server evidence.Server) []setting {
	var settings []setting
	for _, pair := range slices.Concat(server.Env, s.Env, s.Values(s.EnvOptions...)) {
		name, value := environ.Split(pair)
		if value = cmp.Or(s.env.Get(name), value); value != "" && !strings.EqualFold(name, "PATH") {
			settings = append(settings, setting{name, value})
		}
	}
	for i := s.Target + 1; i < len(s.Words); i++ {
		word, before := s.Words[i], s.Words[i-1]
		switch name, value, joined := strings.Cut(word, "="); {
		case strings.HasPrefix(word, "-") && joined:
			settings = append(settings, setting{name, value})
		case strings.HasPrefix(word, "-"):
		case strings.HasPrefix(before, "--") && !strings.Contains(before, "="):
			settings = append(settings, setting{before, word})
		default:
			settings = append(settings, setting{"argument " + strconv.Itoa(i), word})
		}
	}
	return settings
}

func namesOf(settings []setting, holds func(value string) bool) []string {
	var names []string
	for _, each := range settings {
		if holds(each.value) && !slices.Contains(names, each.name) {
			names = append(names, each.name)
		}
	}
	return names
}

// check compares a complaint with the entry and the machine. It connects to nothing but the launcher's own
// registry, and a loopback address that the entry holds.
func (p *Prober) check(s subject, server evidence.Server, c complaint.Complaint, cache *evidence.Cache) *evidence.Checked {
	settings := settingsOf(s, server)
	checked := &evidence.Checked{}
	switch {
	case c.OfNetwork() || c.Is(complaint.Untrusted, complaint.NotTLS, complaint.Rejected, complaint.BadStatus, complaint.WebPage, complaint.Waiting):
		checkAddress(checked, c, slices.Concat(settings, proxies(s)))
	case c.Is(complaint.NoFile, complaint.Forbidden, complaint.ReadOnly, complaint.Locked, complaint.WrongType, complaint.Unparsable, complaint.DiskFull):
		if s.Role != launchers.RunsContainer { // its paths are inside the container
			checkFile(checked, s, c, settings)
		}
	case c.Is(complaint.NoProgram):
		checked.Settings = namesOf(settings, func(value string) bool { return value == c.Subject })
		checked.Elsewhere = p.elsewhere(c.Subject, s.env.Vars)
	case c.Is(complaint.BadSetting, complaint.BadArgument):
		checked.Settings = namesOf(settings, func(value string) bool {
			return value == c.Value || c.Value == "" && quotes(c.Message, value) || len(value) > 4 && strings.HasPrefix(c.Value, value)
		})
		for _, each := range settings { // a settings library drops a variable's prefix
			if checked.Settings == nil && slices.ContainsFunc(c.Variables, func(field string) bool { return strings.HasSuffix(each.name, "_"+field) }) {
				checked.Settings = []string{each.name}
			}
		}
	case c.Is(complaint.WrongVersion) && c.Subject == "glibc" && s.Role != launchers.RunsContainer && !p.StartsNothing:
		checked.Version, _ = askVersion(evidence.Launch{Argv: []string{"getconf", "GNU_LIBC_VERSION"}, Env: p.Terminal.Vars, Dir: p.Dir})
	case c.OfLoading() || c.Is(complaint.Defect) || len(c.Frames) > 0:
		checked.Shadow, checked.ModuleFolder = shadow(s, c), p.moduleFolder(s, c)
		checked.Install = p.install(s, c, cache)
	}
	if c.Is(complaint.Unknown, complaint.Demand) {
		checked.Settings = namesOf(settings, func(value string) bool { return quotes(c.Message, value) })
	}
	if c.Wordless() && checked.Subject == "" && s.Role != launchers.RunsContainer && !p.StartsNothing {
		checkWordless(checked, settings)
	}
	return checked
}

// quotes reports whether a message holds a value in a way that chance does not explain: set off, or unlike a word.
func quotes(message, value string) bool {
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(" '\"`,()[]", r) })
	setOff := strings.Contains(message, "'"+value+"'") || strings.Contains(message, `"`+value+`"`) || strings.HasSuffix(message, ": "+value)
	return setOff || len(value) > 3 && strings.ContainsAny(value, `/\:_`) && slices.Contains(words, value)
}
