package probes

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcp-doctor/internal/charset"
	"mcp-doctor/internal/clientlog"
	"mcp-doctor/platform"
)

// The limits on reading one place, such as one server's logs or all of one client's transcripts.
const (
	maxLogFiles = 200
	// maxScanned and maxScannedOfFile bound the bytes that are searched for lines about servers. Of a file, the end is read.
	maxScanned       = 48 << 20
	maxScannedOfFile = 16 << 20
	// maxLogParsed bounds the lines that are found so, and maxLogLine each of them.
	maxLogParsed = 4 << 20
	maxLogLine   = 2 << 20
	// minRecord is what a shorter line of a transcript counts as, since the time goes by lines as well as by bytes.
	minRecord = 1 << 10
	// maxLogTail is how much is read of a file in which every line counts.
	maxLogTail = 2 << 20
	// maxLogHead holds the folder that a transcript starts with.
	maxLogHead = 8 << 10
)

// ClientLogs reads what clients have written down, each place once. It is safe for concurrent use.
type ClientLogs struct {
	places sync.Map // patterns to func() placeRead
	// reading lets one place be read at a time, which bounds the memory, and guards the buffer.
	reading sync.Mutex
	buffer  *bufio.Reader
}

type placeRead struct {
	logs []*clientlog.Log
	Skipped
}

// Skipped says what was passed over in a place: what could not be understood, and what lay beyond a limit.
type Skipped struct{ Notes, Unread []string }

// Runs gives a server's runs in the recent files of a place, and says what was passed over.
func (c *ClientLogs) Runs(place clientlog.Place) (runs []*clientlog.Run, skipped Skipped) {
	once, _ := c.places.LoadOrStore(strings.Join(place.Patterns, "\x00"), sync.OnceValue(func() placeRead { return c.read(place) }))
	read := once.(func() placeRead)()
	for _, log := range slices.Backward(read.logs) {
		runs = append(runs, place.Of(log)...)
	}
	return runs, read.Skipped
}

// File is a regular file that a pattern matched.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
}

// NewestFirst lists the files that match. A pipe or a device is left out, since reading one could hang.
func NewestFirst(patterns []string) (files []File) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				files = append(files, File{path, info.Size(), info.ModTime()})
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int {
		if order := b.Modified.Compare(a.Modified); order != 0 {
			return order
		}
		return strings.Compare(b.Path, a.Path) // the names of logs hold their time
	})
	return files
}

func (c *ClientLogs) read(place clientlog.Place) (read placeRead) {
	files := NewestFirst(place.Patterns)
	c.reading.Lock()
	defer c.reading.Unlock()
	scanLeft, parseLeft, ofFile := int64(maxScanned), maxLogParsed, int64(maxScannedOfFile)
	if place.Format.ParsesAll() {
		scanLeft, ofFile = maxLogTail, maxLogTail
	}
	for i, file := range files {
		// The newest log may still show the client's PATH, however old it is.
		if time.Since(file.Modified) > clientlog.MaxAge && (i > 0 || place.Format.Transcript) {
			break
		}
		if i == maxLogFiles || scanLeft <= 0 || parseLeft <= 0 {
			read.Unread = append(read.Unread, file.Path+" and older files, which are beyond the limits")
			break
		}
		length := min(file.Size, ofFile, scanLeft)
		found, err := c.scan(file, length, parseLeft, place)
		if err != nil {
			read.Unread = append(read.Unread, err.Error())
			continue
		}
		scanLeft, parseLeft = scanLeft-length, parseLeft-found.bytes
		log := place.Format.Read(file.Path, found.Lines, time.Local)
		log.SetFolder(found.folder)
		read.logs = append(read.logs, log)
		if note := found.note(log, place.Format); note != "" {
			read.Notes = append(read.Notes, file.Path+": "+note)
		}
		if found.Cut {
			read.Unread = append(read.Unread, "part of "+file.Path+", which is beyond the limits; its end was read")
		}
	}
	return read
}

// scanned are the last wanted lines of a file.
type scanned struct {
	clientlog.Tail
	// bytes counts all wanted lines, also those that made room for later ones.
	bytes  int
	folder string
	// foreign means that a transcript does not start with JSON.
	foreign bool
}

func (s scanned) note(log *clientlog.Log, format *clientlog.Format) string {
	switch {
	case s.foreign, format.ParsesAll() && log.Known == 0:
		return "passed over, since its format is unknown or it is damaged"
	case log.Damaged == 1:
		return "1 damaged line was passed over"
	case log.Damaged > 1:
		return fmt.Sprintf("%d damaged lines were passed over", log.Damaged)
	}
	return ""
}

func (c *ClientLogs) scan(from File, length int64, room int, place clientlog.Place) (scanned, error) {
	file, err := os.Open(from.Path)
	if err != nil {
		return scanned{}, err
	}
	defer file.Close()
	found := scanned{Tail: clientlog.Tail{Cut: length < from.Size}}
	if place.Format.Transcript {
		head := readHead(file)
		found.folder, found.foreign = clientlog.Folder(head), !strings.HasPrefix(head, "{")
	}
	if place.FolderFile != "" {
		found.folder = strings.TrimSpace(string(platform.Head(filepath.Join(filepath.Dir(from.Path), place.FolderFile))))
	}
	if c.buffer == nil {
		c.buffer = bufio.NewReaderSize(nil, maxLogLine)
	}
	c.buffer.Reset(io.NewSectionReader(file, from.Size-length, length))
	cost := func(line string) int {
		if place.Format.Transcript {
			return max(len(line), minRecord)
		}
		return len(line)
	}
	for partial := found.Cut; err == nil; {
		var line []byte
		line, err = c.buffer.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			partial, found.Cut, err = true, true, nil
			continue
		}
		if !partial && len(line) > 0 && place.Format.Wants(line) {
			text := strings.TrimPrefix(string(line), "\ufeff")
			found.Add(text, cost(text), room)
			found.bytes += cost(text)
		}
		partial = false
	}
	if !errors.Is(err, io.EOF) {
		return scanned{}, err
	}
	return found, nil
}

func readHead(file *os.File) string {
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, maxLogHead))
	return charset.Decode(head)
}
