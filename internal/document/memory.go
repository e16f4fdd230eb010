package document

import (
	"bytes"
	"io"
	"io/fs"
	"unsafe"
)

// Read gives a file's content, unless that is more than a config may hold, as a device's or an endless pipe's is.
// A file that holds what is known already costs no second copy.
func Read(file fs.File, known []byte) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxSize {
		return nil, ErrTooLarge
	}
	if at, ok := file.(io.ReaderAt); ok && len(known) > 0 && info.Size() == int64(len(known)) && holds(at, known) {
		return known, nil
	}
	makeRoom(int(info.Size()))
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, MaxSize+1))
	return data.Bytes(), err
}

func holds(file io.ReaderAt, data []byte) bool {
	chunk := make([]byte, min(len(data), 256<<10))
	for offset := 0; offset < len(data); offset += len(chunk) {
		n, _ := file.ReadAt(chunk, int64(offset))
		if !bytes.Equal(chunk[:n], data[offset:min(len(data), offset+len(chunk))]) {
			return false
		}
	}
	return true
}

// BeforeLargeCopy is called before each copy of a large file, so that a program can make room for it.
var BeforeLargeCopy = func() {}

func makeRoom(size int) {
	if size > 4<<20 {
		BeforeLargeCopy()
	}
}

// asText and asBytes share memory instead of copying a large file. Neither side may be changed afterwards.
func asText(data []byte) string  { return unsafe.String(unsafe.SliceData(data), len(data)) }
func asBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
