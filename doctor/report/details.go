package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"mcp-doctor/internal/clip"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

// fact is one labelled line of what the probes found.
type fact struct{ label, text string }

type facts []fact

func (f *facts) add(label, format string, args ...any) {
	*f = append(*f, fact{label, fmt.Sprintf(format, args...)})
}

func hostFacts(r Result) (found facts) {
	host := r.Host
	system := []string{host.OS + "/" + host.Arch, host.Release}
	if host.Container {
		system = append(system, "in a container")
	}
	if host.WSL {
		system = append(system, "in WSL")
	}
	found.add("doctor", "%s", r.Doctor)
	found.add("system", "%s", joinSome(system, ", "))
	for _, parent := range host.Parents {
		found.add("parent", "%s", describeProcess(parent))
	}
	return found
}

func describeProcess(process evidence.Process) string {
	role := ""
	if process.Role != "" {
		role = " [" + process.Role + "]"
	}
	return fmt.Sprintf("%d %s%s  %s", process.PID, process.Name, role, process.Command)
}

func joinSome(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), isEmpty), separator)
}

// launchFacts describe what was started, and what the probes found about it.
func launchFacts(c *evidence.Case) (found facts) {
	launch := c.Launch
	found.add("launch", "%s", joinSome([]string{string(launch.Source), launch.Origin}, " in "))
	if launch.Transport != evidence.Stdio {
		return httpFacts(launch, c.Trace)
	}
	found.add("command", "%s", launchers.Quote(c.OS, launch.Argv...))
	found.add("folder", "%s", launch.Dir)
	found.add("PATH", "%s", environ.Env{OS: c.OS, Vars: launch.Env}.Get("PATH"))
	for _, command := range []*evidence.Resolution{c.Facts.Command, c.Facts.Inner} {
		if command == nil {
			continue
		}
		chain := []string{cmp.Or(command.Path, command.Name+" (not found)")}
		for _, interpreter := range command.Interpreters {
			chain = append(chain, cmp.Or(interpreter.Path, interpreter.Name+" (not found)"))
		}
		found.add("resolves", "%s", strings.Join(chain, ", run by "))
	}
	var absent []string
	for _, runtime := range c.Facts.Runtimes {
		if runtime.Path == "" {
			absent = append(absent, runtime.Name)
		} else {
			found.add(runtime.Name, "%s  %s", runtime.Path, cmp.Or(runtime.Version, runtime.Error))
		}
	}
	if len(absent) > 0 {
		found.add("not found", "%s", strings.Join(absent, ", "))
	}
	found.add("stdio", "%s", describeStdio(c))
	found.add("cache", "%s", describeCache(c))
	if behind := c.Facts.Bridged; behind != nil {
		found = append(found, httpFacts(behind.Launch, behind.Trace)...)
	}
	return found
}

func describeStdio(c *evidence.Case) string {
	stdio := c.Facts.Stdio
	if stdio == nil {
		return "not checked"
	}
	habit := "does not buffer"
	switch {
	case stdio.Runtime == "":
		habit = "runtime unknown"
	case stdio.Buffers:
		habit = "buffers unless the server flushes"
	}
	seen := "no reply was seen"
	switch out := c.Trace.Stdout; {
	case out.Held:
		seen = "the reply was held until stdin closed"
	case out.UnendedReply:
		seen = "the reply had no newline"
	case c.Trace.Hello != nil || c.Trace.Error != nil:
		seen = "replies came through"
	}
	return joinSome([]string{joinSome([]string{stdio.Runtime, habit}, " "), strings.Join(stdio.Flags, ", "), seen}, "; ")
}

func describeCache(c *evidence.Case) string {
	cache := c.Facts.Cache
	switch {
	case cache == nil:
		return "not checked: the server is not started through npx, uvx or bunx"
	case cache.Files == 0 && cache.Damaged == 0:
		return "not checked: " + cache.Skipped
	}
	scripted := ""
	if cache.Scripted > 0 {
		scripted = fmt.Sprintf("%d changed in packages with install scripts", cache.Scripted)
	}
	return joinSome([]string{cache.Package, cache.Folder, fmt.Sprintf("%s compared, %d damaged", count(cache.Files, "file"), cache.Damaged), scripted, cache.Skipped}, "; ")
}

// traceFacts describe how the launch went.
func traceFacts(c *evidence.Case) (found facts) {
	trace := c.Trace
	if hello := trace.Hello; hello != nil {
		found.add("server", "%s, protocol %s", joinSome([]string{hello.Name, hello.Version}, " "), hello.Protocol)
	}
	var times []string
	for _, timing := range trace.Timings {
		times = append(times, fmt.Sprintf("%s %s", timing.Stage, timing.Took))
	}
	if len(times) > 0 {
		found.add("times", "%s, shutdown %s", strings.Join(times, ", "), trace.Shutdown.Took)
	}
	if trace.Exit != nil {
		found.add("exit", "%s", trace.Exit)
	}
	if trace.StartError != "" {
		found.add("error", "%s", trace.StartError)
	}
	if len(trace.Tools.Names) > 0 {
		found.add("tools", "%s", strings.Join(trace.Tools.Names, ", "))
	}
	return found
}

// experimentFacts list every trial with its control, and those of the faults behind it.
func experimentFacts(c *evidence.Case) (found facts) {
	describe := func(outcome evidence.Outcome) string {
		if outcome.Works {
			return fmt.Sprintf("%s in %s", count(outcome.Tools, "tool"), outcome.Took)
		}
		return fmt.Sprintf("fails at %s: %s", outcome.Stage, outcome.Symptom)
	}
	for _, e := range c.Experiments {
		found.add("trial", "%s: %s", e.Title, describe(e.Trial))
		if e.Control != nil {
			found.add("control", "%s", describe(*e.Control))
		}
		if e.Next != nil {
			found = append(found, experimentFacts(e.Next)...)
		}
	}
	return found
}

// attemptFacts list every launch that the check made.
func attemptFacts(c *evidence.Case) (found facts) {
	for i, attempt := range c.Launches {
		found.add(fmt.Sprintf("launch %d", i+1), "%s: %s at %s, after %s", attempt.Purpose, attempt.End, attempt.Stage, attempt.Took)
	}
	return found
}

func (p *page) facts(indent int, found facts) {
	for _, f := range found {
		p.row(indent, inert(f.label), clip.Runes(inert(f.text), 4*maxShown))
	}
}

func (p *page) host(r Result) {
	p.line(0, "%s", p.paint(color.Bold, "Machine"))
	p.facts(2, hostFacts(r))
}

const stderrShown = 20

func (p *page) details(c *evidence.Case) {
	if c.Trace.Stage == evidence.StageConfig {
		return
	}
	p.facts(6, launchFacts(c))
	p.facts(6, traceFacts(c))
	for _, line := range c.Trace.Stderr[max(len(c.Trace.Stderr)-stderrShown, 0):] {
		p.row(6, "stderr", clip.Runes(inert(line), maxShown))
	}
	p.facts(6, experimentFacts(c))
	p.facts(6, attemptFacts(c))
	p.blank()
}
