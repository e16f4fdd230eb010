package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"mcp-doctor/doctor"
	"mcp-doctor/doctor/report"
	"mcp-doctor/internal/recording"
	"mcp-doctor/proxy"
)

// A report is looked for in a file of up to maxPasted bytes. --json output may have maxJSON. A log may have any size.
const maxPasted, maxJSON = 4 << 20, 64 << 20

func (a *app) analyzeCommand() *cobra.Command {
	var options outputOptions
	var server string
	command := &cobra.Command{
		Use:   "analyze [FILE [FILE]]",
		Short: "Diagnose and profile a proxy recording, or reopen a report",
		Long: "Say what happened in a recording made by mcp-doctor proxy, and how its launch differs from this terminal.\n" +
			"With no file, or a folder, it takes the newest recording of each server. With two files it shows how they differ.\n" +
			"It also opens a client's own log, and a file written by --report or --json. It starts no server and changes nothing.",
		Args: cobra.MaximumNArgs(2),
		RunE: func(_ *cobra.Command, files []string) error { return a.analyze(files, server, options) },
	}
	command.Flags().StringVar(&server, "server", "", "take the newest recording of the server called `NAME`")
	options.register(command)
	return command
}

func (a *app) analyze(files []string, server string, options outputOptions) error {
	if err := options.validate(); err != nil {
		return err
	}
	if len(files) == 0 {
		files = []string{""}
	}
	judge := a.newDoctor(checkOptions{}).Analyze
	if len(files) == 1 {
		newest, err := newestOfEach(cmp.Or(a.absolute(files[0]), proxy.LogFolder(a.home())), server)
		if err != nil {
			return err
		} else if len(newest) > 0 {
			files = newest
		}
		if len(newest) > 1 {
			judge = a.newDoctor(checkOptions{}).Survey
		}
	}
	var recordings []*recording.Recording
	for _, name := range files {
		path, err := a.findRecording(name)
		if err != nil {
			return err
		}
		r, other, err := a.readRecording(path)
		if other != nil {
			defer other.Close()
		}
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		switch {
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", path, err)
		case r != nil:
			recordings = append(recordings, r)
			options.private = append(options.private, r.Failed...)
		case len(files) > 1:
			return fmt.Errorf("%s is not a recording, and only recordings can be compared", name)
		default:
			return a.analyzeOther(name, other, server, options)
		}
	}
	result, err := judge(recordings...)
	if err != nil {
		return err
	}
	return a.showAnalysis(result, options)
}

// analyzeOther opens a report or, failing that, a client's log.
func (a *app) analyzeOther(name string, content io.Reader, server string, options outputOptions) error {
	start, err := readReport(content)
	if err == nil {
		err = a.reopen(start, options)
	}
	if _, judged := errors.AsType[exitStatus](err); err == nil || judged {
		return err
	}
	result, isLog := a.newDoctor(checkOptions{}).AnalyzeLog(name, io.MultiReader(bytes.NewReader(start), content), server)
	switch {
	case !isLog:
		return fmt.Errorf("%s: %w", name, err)
	case len(result.Servers) == 0:
		return fmt.Errorf("%s says nothing of a server called %q", name, server)
	}
	return a.showAnalysis(result, options)
}

// readReport reads as much as a report can have, and fails if there is more.
func readReport(content io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(content, maxPasted+1))
	limit := maxPasted
	if err == nil && report.HoldsEvidence(data[:min(len(data), 1<<10)]) {
		var rest []byte
		rest, err = io.ReadAll(io.LimitReader(content, maxJSON))
		data, limit = append(data, rest...), maxJSON
	}
	if len(data) > limit {
		err = fmt.Errorf("it is no recording or log, and over %d MiB is too large for a report", limit>>20)
	}
	return data, err
}

func (a *app) showAnalysis(result report.Result, options outputOptions) error {
	if options.showsScreen() {
		style := a.style(a.stdout)
		style.Verbose = options.verbose
		if err := result.Screen(a.stdout, a.secrets, style, ""); err != nil {
			return err
		}
	}
	if err := a.export(result, options); err != nil {
		return err
	}
	return a.verdict(result, options.gateOptions)
}

// findRecording gives the file that a name stands for.
func (a *app) findRecording(name string) (string, error) {
	path := a.absolute(name)
	if name == "-" {
		return name, nil
	} else if name == "" {
		path = proxy.LogFolder(a.home())
	} else if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, nil
	}
	if found := proxy.Recordings(path); len(found) > 0 {
		return found[0], nil
	}
	return "", fmt.Errorf("there is no recording in %s; to make one, run mcp-doctor wrap --server NAME and restart your client", path)
}

// readRecording gives either a recording, or the open content of a file that is none.
func (a *app) readRecording(path string) (r *recording.Recording, other io.ReadCloser, err error) {
	from := io.NopCloser(a.stdin)
	if path != "-" {
		if from, err = os.Open(path); err != nil {
			return nil, nil, err
		}
	}
	defer func() {
		if other == nil {
			from.Close()
		}
	}()
	content := bufio.NewReader(from)
	switch head, _ := content.Peek(256); {
	case recording.Is(head):
		if r, err = recording.Read(content, doctor.RunsFor); err == nil {
			r.Path = path
		}
		return r, nil, err
	case recording.IsLog(head):
		if stem, ok := strings.CutSuffix(path, ".log"); ok {
			if r, _, err = a.readRecording(stem + ".jsonl"); r != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
				return r, nil, err
			}
		}
		return nil, nil, errors.New("it is the readable log of a run; analyze needs the .jsonl of the same name")
	}
	return nil, struct {
		io.Reader
		io.Closer
	}{content, from}, nil
}
