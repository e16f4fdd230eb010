package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"mcp-doctor/doctor/report"
	"mcp-doctor/platform"
)

// fileForm is a form of the result that goes to a file.
type fileForm struct {
	flag, noun, example string
	// isEarlier knows a file of this form by its start.
	isEarlier func(start []byte) bool
	// sealed files end in a checksum, which shows whether somebody has added to them.
	sealed bool
	// makesFolder is for CI, where the folder for results is not in the checkout.
	makesFolder bool
}

var (
	reportForm = fileForm{flag: "--report", noun: "report", example: "report.md", isEarlier: report.IsReport, sealed: true}
	junitForm  = fileForm{flag: "--junit", noun: "JUnit file", example: "junit.xml", isEarlier: report.IsJUnit, makesFolder: true}
)

// outputFile is the value of --report or --junit.
type outputFile struct {
	form fileForm
	path string
}

const toStdout = "-"

func (f *outputFile) Type() string   { return "file" }
func (f *outputFile) String() string { return f.path }

func (f *outputFile) Set(name string) error {
	if name == "" || name != toStdout && name[0] == '-' {
		return fmt.Errorf("give a file name such as %s, or - for stdout", f.form.example)
	}
	home, _ := os.UserHomeDir()
	f.path = platform.Absolute(name, "", home)
	return nil
}

// isStream reports whether the file is a pipe or device, such as /dev/stderr, which has no content to lose.
func (f outputFile) isStream() bool {
	info, err := os.Stat(f.path)
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0
}

// check refuses a place that cannot be written, and a file that holds anything but an earlier report:
// in "mcp-doctor --report mcp.json" the file was meant as the config.
func (f outputFile) check() error {
	if f.path == "" || f.path == toStdout || f.isStream() {
		return nil
	}
	path := f.path
	if f.form.makesFolder {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return f.cannotWrite(err)
		}
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return f.cannotWrite(err)
	case info.IsDir():
		return f.cannotWrite(errors.New("it is a folder; give a file name such as " + f.form.example))
	case info.Size() > 0 && !f.form.isEarlier(platform.Head(path)):
		return fmt.Errorf("%s is not an earlier %s, so it is left as it is; give %s a new file name, such as mcp-%s", path, f.form.noun, f.form.flag, f.form.example)
	case info.Size() > 0 && f.form.sealed && !isUntouched(path):
		return fmt.Errorf("%s may hold something that you added, so it is left as it is; give %s a new file name, or delete it", path, f.form.flag)
	case !platform.Writable(path):
		return f.cannotWrite(fs.ErrPermission)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	probe, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no folder %s", filepath.Dir(path))
	}
	if err != nil {
		return f.cannotWrite(err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// seal is a last line that no page shows.
func seal(text []byte) string {
	sum := sha256.Sum256(text)
	return fmt.Sprintf("<!-- %x -->\n", sum[:6])
}

func isUntouched(path string) bool {
	data, _ := os.ReadFile(path)
	end := max(len(data)-len(seal(nil)), 0)
	return string(data[end:]) == seal(data[:end])
}

func (f outputFile) write(stdout io.Writer, text []byte) error {
	if f.path == toStdout {
		_, err := stdout.Write(text)
		return err
	}
	err := f.check() // the file may have appeared during the run
	if err != nil {
		return err
	}
	if f.isStream() {
		err = os.WriteFile(f.path, text, 0o600)
	} else if f.form.sealed {
		err = platform.ReplaceFile(f.path, append(text, seal(text)...))
	} else {
		err = platform.ReplaceFile(f.path, text)
	}
	if err != nil {
		return f.cannotWrite(err)
	}
	return nil
}

func (f outputFile) cannotWrite(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot write the %s to %s: %w", f.form.noun, f.path, err)
}
