package demo

import (
	"fmt"
	"io"
	"os"
)

// Notes starts well if it has the file that it is given. Its tools need a key.
func Notes(in io.Reader, out io.Writer, files []string) error {
	for _, file := range files {
		if _, err := os.ReadFile(file); err != nil {
			return err
		}
	}
	Serve(in, out, func(r Request) string {
		if r.Method == "tools/call" && os.Getenv("NOTES_API_KEY") == "" {
			return r.Reply(`{"content":[{"type":"text","text":"NOTES_API_KEY is not set"}],"isError":true}`)
		}
		return Answer(r)
	})
	return nil
}

// Unterminated forgets the newline after each reply.
func Unterminated(in io.Reader, out io.Writer) {
	Serve(in, out, func(r Request) string {
		fmt.Fprint(out, Answer(r))
		return ""
	})
}
