package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/fixes"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/probes"
)

// This file is the one place that decides what a trial may do.

// maxRefusals is how often one server's credentials may be refused. Services lock an account after a few more.
const maxRefusals = 3

func untried(reason evidence.Reason, why string) *evidence.Experiment {
	return &evidence.Experiment{Reason: reason, Trial: evidence.Outcome{Symptom: "not tried: " + why}}
}

// objection is nil if the trial may start the changed subject.
func (d *Doctor) objection(s, changed *subject, trial causes.Trial) *evidence.Experiment {
	mayBringOtherPassword := trial.Reach == fixes.Respelling || trial.Reach == fixes.RealSecret
	if s.refusals >= maxRefusals || causes.CredentialsRefused(s.last) && !mayBringOtherPassword {
		return untried(evidence.Refused, "it would send the refused credentials again")
	}
	if trial.Vary.AsModelled && d.hostedLaunch(s.config, s.entry) != nil {
		return untried(evidence.TurnedOff, "this is how the client starts it now")
	}
	reach := trial.Reach
	if reach.Risk() == "" && d.entersProject(s, changed) {
		reach = fixes.ProjectCode
	}
	shared := reach == fixes.RealSecret && d.options.ShareEnv
	if reach.Risk() != "" && !shared && !d.agreesToTry(s, changed, trial, reach) {
		return untried(evidence.NeedsConsent, "it "+reach.Risk())
	}
	if trial.Calls && !d.mayCall(s) {
		return untried(evidence.RepeatsCall, "the call would be repeated")
	}
	return nil
}

// agreesToTry shows the exact change and asks, once for each change. A search tries many, so it asks nothing.
func (d *Doctor) agreesToTry(s, changed *subject, trial causes.Trial, reach fixes.Reach) bool {
	if d.options.Ask == nil || !trial.Controlled {
		return false
	}
	question := fmt.Sprintf("%s: the doctor can try to %s.\nIt asks first, because that %s.\n%sStart the server with this change?",
		s.title(), trial.Title, reach.Risk(), d.describeChange(s.launch(), changed.launch()))
	if _, asked := s.answers[question]; !asked {
		d.options.Progress(s.entry.Server.Label(), "")
		s.answers[question] = d.options.Ask(question)
	}
	return s.answers[question]
}

// describeChange has two lines for each part of a launch that differs.
func (d *Doctor) describeChange(before, after evidence.Launch) string {
	var text strings.Builder
	differs := func(part, old, changed string) {
		if old != changed {
			fmt.Fprintf(&text, "  - %s: %s\n  + %[1]s: %[3]s\n", part, old, changed)
		}
	}
	secrets := d.options.Secrets.OnScreen()
	differs("command", launchers.Quote(hostOS, secrets.Args(before.Argv)...), launchers.Quote(hostOS, secrets.Args(after.Argv)...))
	differs("folder", before.Dir, after.Dir)
	differs("url", before.URL, after.URL)
	for _, pair := range missingFrom(before.Env, after.Env) {
		name, value := environ.Split(pair)
		old := "(not set)"
		if was, isSet := environOf(before).Lookup(name); isSet {
			old = secrets.Variable(name, was)
		}
		differs(name, old, secrets.Variable(name, value))
	}
	return text.String()
}

func environOf(launch evidence.Launch) environ.Env { return environ.Env{OS: hostOS, Vars: launch.Env} }

// entersProject reports whether a change leads the server into the project that the terminal happens to be in.
// That project may be anybody's clone, and the entry may hold a token.
func (d *Doctor) entersProject(s, changed *subject) bool {
	root := probes.ProjectRoot(d.options.Dir, d.options.Env.Home())
	inProject := func(path string) bool {
		relative, err := filepath.Rel(root, path)
		return root != "" && err == nil && filepath.IsLocal(relative)
	}
	// A command on the command line was typed here, and a project's own config is started only once it is trusted.
	if s.config.Path == "" || inProject(s.config.Path) || slices.ContainsFunc(s.entry.Server.Key, inProject) {
		return false
	}
	before, after := s.launch(), changed.launch()
	named := pathsIn(before.Argv)
	if s.entry.Server.Cwd != "" {
		named = append(named, before.Dir)
	}
	if slices.ContainsFunc(named, func(path string) bool { return inProject(path) && exists(path) }) {
		return false
	}
	had := pathsIn(slices.Concat(before.Argv, before.Env, []string{before.Dir}))
	return slices.ContainsFunc(missingFrom(had, pathsIn(slices.Concat(after.Argv, after.Env, []string{after.Dir}))), inProject)
}

// pathsIn lists the full paths among words and NAME=value pairs, also inside a shell's line.
func pathsIn(words []string) (paths []string) {
	for _, word := range words {
		_, value, _ := strings.Cut(word, "=")
		paths = slices.Concat(paths, []string{word}, filepath.SplitList(value), launchers.SplitLine(word, hostOS))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// mayReplaceEnvironment reports whether a launcher could answer a change by rebuilding a project's environment,
// as uv deletes .venv when it is sent to another Python.
func mayReplaceEnvironment(before, after evidence.Launch) bool {
	steering := func(launch evidence.Launch) string {
		run := launchers.Parse(launch.Argv)
		own := slices.DeleteFunc(slices.Concat(launch.Env, run.Env), func(pair string) bool { return !strings.HasPrefix(pair, "UV_") })
		return fmt.Sprint(run.Name, run.Values(run.RuntimeOption, "-p", run.FolderOption, "--project"), slices.Sorted(slices.Values(own)), cmp.Or(run.Dir, launch.Dir))
	}
	return launchers.Parse(after.Argv).EnvironmentVariable != "" && steering(before) != steering(after)
}

// mayCall reports whether the calls may be made, which for a second time takes the user's yes. It asks once.
func (d *Doctor) mayCall(s *subject) bool {
	if s.called == "" || d.options.RepeatCalls {
		return true
	}
	question := s.title() + ": the tool " + s.called + " is not marked read-only, so it may have effects. Call it several more times to prove the cause?"
	if _, asked := s.answers[question]; !asked && d.options.Ask != nil {
		d.options.Progress(s.entry.Server.Label(), "")
		s.answers[question] = d.options.Ask(question)
	}
	return s.answers[question]
}
