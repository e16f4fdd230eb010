package complaint

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

const (
	// stackFrame is a frame of Python, Go, the JVM or Node.
	stackFrame pattern = `(?m)^[ |]*File "(?P<file>[^"]+)", line (?P<line>\d+)(?:, in (?P<function>\S+))?|^(?P<function>\S+)\(.*\)\n\t(?P<file>\S.*\.go):(?P<line>\d+)|` +
		`^\tat (?P<function>\S+)\((?P<file>\w+\.\w+):(?P<line>\d+)\)|^ +at (?:async )?(?:(?P<function>[^(\n]+) \()?(?P<file>[^\n]+?):(?P<line>\d+):\d+\)?(?: \{)?$`
	// runtimeFile and runtimeFunction belong to the runtime itself, or to our hook.
	runtimeFile     pattern = `^(?:node:|internal/|<)|[/\\]hooks[/\\]\w+[/\\](?:hook\.cjs|sitecustomize\.py)$|(?i:[/\\](?:lib[/\\]python[\d.]+|python\d+[/\\]lib)[/\\])`
	runtimeFunction pattern = `^(?:javax?|jdk|sun|kotlinx?|reactor|runtime|sync|syscall|time|io|os|net|bufio|context|reflect)\.|^(?:internal|net|os|runtime|encoding|crypto|database)/|^panic$`
	driveSlash      pattern = `^/([A-Za-z]:)`
)

// FileOf gives the path of a file that a runtime may name by its URL.
func FileOf(name string) string {
	if link, err := url.Parse(name); err == nil && link.Scheme == "file" {
		return driveSlash.Regexp().ReplaceAllString(link.Path, "$1")
	}
	return name
}

// FramesIn lists the frames of a text in its order, without those of the runtime itself.
func FramesIn(text string) (frames []evidence.Frame) {
	form := stackFrame.Regexp()
	for _, match := range form.FindAllStringSubmatch(text, 200) {
		parts := map[string]string{}
		for i, name := range form.SubexpNames() {
			parts[name] += match[i]
		}
		line, _ := strconv.Atoi(parts["line"])
		isCompiled := strings.HasSuffix(parts["file"], ".go") || !strings.ContainsAny(parts["file"], `/\`)
		if (!runtimeFile.Matches(parts["file"]) || PackageOf(parts["file"]) != "") && (!isCompiled || !runtimeFunction.Matches(parts["function"])) {
			frames = append(frames, evidence.Frame{File: FileOf(parts["file"]), Line: line, Function: parts["function"]})
		}
	}
	return frames
}

// Stack gives the frames of the error's own trace, innermost first. Python prints them before the error, and others after it.
func (r Reading) Stack() []evidence.Frame {
	text := redact.Printable(strings.Join(r.output[max(len(r.output)-tailLines, 0):], "\n"))
	at := strings.LastIndex(text, r.Line)
	if r.Line == "" || at < 0 {
		return nil
	}
	if after := FramesIn(text[at:]); after != nil {
		return after
	}
	before := FramesIn(text[max(strings.LastIndex(text[:at], "Traceback (most"), 0):at])
	if len(r.Frames) == 0 {
		return nil
	}
	slices.Reverse(before)
	return before
}
