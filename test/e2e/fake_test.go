package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mcp-doctor/doctor/demo"
)

// fakeServer is healthy but for its habits, each "name" or "name=value", which it takes on in order.
// Arguments that are no habit are ignored.
func fakeServer(habits []string) {
	f := &fakeProcess{out: os.Stdout, replies: map[string]func(demo.Request) string{}}
	for _, habit := range habits {
		name, value, _ := strings.Cut(habit, "=")
		f.atStart(name, value)
		f.onRequest(name, value)
	}
	answer := func(r demo.Request) string {
		if reply := f.replies[r.Method]; reply != nil {
			return reply(r)
		}
		return demo.Answer(r)
	}
	if f.framed {
		serveFrames(answer)
	} else {
		demo.Serve(os.Stdin, f.out, answer)
	}
	if buffer, ok := f.out.(*bufio.Writer); ok {
		buffer.Flush()
	}
	if f.lingers {
		time.Sleep(time.Hour)
	}
}

type fakeProcess struct {
	out             io.Writer
	replies         map[string]func(demo.Request) string
	framed, lingers bool
	listener        net.Listener
}

func die(status int, message any) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(status)
}

func (f *fakeProcess) atStart(name, value string) {
	number, _ := strconv.Atoi(value)
	duration, _ := time.ParseDuration(value)
	switch name {
	case "stdout":
		fmt.Print(value)
	case "stderr":
		fmt.Fprintln(os.Stderr, value)
	case "echo": // everything that a careless server might log
		fmt.Fprintln(os.Stderr, "settings:", os.Args[1:], os.Environ())
	case "exit":
		os.Exit(number)
	case "sleep":
		time.Sleep(duration)
	case "spin":
		for start := time.Now(); time.Since(start) < duration; {
		}
	case "flood-stdout", "flood-stderr": // value is in KiB
		line := strings.Repeat("x", 1023) + "\n"
		for range number {
			_, _ = map[string]*os.File{"flood-stdout": os.Stdout, "flood-stderr": os.Stderr}[name].WriteString(line)
		}
	case "needs-env":
		if os.Getenv(value) == "" {
			die(1, "nicht angemeldet")
		}
	case "needs-file":
		if _, err := os.Stat(value); err != nil {
			die(1, "Datei "+value+" fehlt")
		}
	case "needs-program":
		if _, err := exec.LookPath(value); err != nil {
			die(1, "Werkzeug fehlt")
		}
	case "first-fails", "first-sleeps": // value is a marker file
		if _, err := os.Stat(value); err != nil {
			_ = os.WriteFile(value, nil, 0o600)
			if name == "first-fails" {
				die(1, "index not built yet")
			}
			time.Sleep(2 * time.Second)
		}
	case "alternates": // fails on every other launch, whatever is changed
		if os.Remove(value) != nil {
			_ = os.WriteFile(value, nil, 0o600)
			die(1, "upstream timeout")
		}
	case "first-works":
		if file, err := os.OpenFile(value, os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			die(1, "used up")
		} else {
			file.Close()
		}
	case "pidfile":
		if file, err := os.OpenFile(value, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			fmt.Fprintln(file, os.Getpid())
			file.Close()
		}
	case "listen": // value is PORT, or PORT:what to say if it is taken
		port, complaint, _ := strings.Cut(value, ":")
		var err error
		if f.listener, err = net.Listen("tcp", "127.0.0.1:"+port); err != nil {
			die(1, cmp.Or(complaint, err.Error()))
		}
	case "child": // value is the child's habits, separated by commas; it holds our pipes
		child := exec.Command(os.Args[0], strings.Split(value, ",")...)
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		_ = child.Start()
	case "buffered":
		if os.Getenv("PYTHONUNBUFFERED") == "" || value == "always" {
			f.out = bufio.NewWriter(os.Stdout)
		}
	case "peer":
		peer(value)
	case "tools":
		toolServer(value)
	case "dies-after":
		time.AfterFunc(duration, func() { die(1, "panic: out of cheese") })
	case "framed":
		f.framed = true
	case "lingers":
		f.lingers = true
	case "ignores-term":
		signal.Ignore(syscall.SIGTERM)
	}
}

// onRequest takes the habits whose value is "METHOD" or "METHOD:text".
func (f *fakeProcess) onRequest(name, value string) {
	method, text, _ := strings.Cut(value, ":")
	reply := map[string]func(demo.Request) string{
		"result":  func(r demo.Request) string { return r.Reply(text) },
		"refuses": func(r demo.Request) string { return r.Refuse(-32603, text) },
		"ignores": func(demo.Request) string { return "" },
		"dies-on": func(demo.Request) string { die(1, cmp.Or(text, "unexpected "+method)); return "" },
		"delays": func(r demo.Request) string {
			delay, _ := time.ParseDuration(text)
			time.Sleep(delay)
			return demo.Answer(r)
		},
		// writes puts out its text with no newline added. $id is the request's id, and $reply the healthy reply.
		"writes": func(r demo.Request) string {
			fmt.Print(strings.NewReplacer("$id", string(r.ID), "$reply", demo.Answer(r)).Replace(text))
			return ""
		},
		// pages lists one tool on each of so many pages.
		"pages": func(r demo.Request) string {
			page, _ := strconv.Atoi(r.Params.Cursor)
			next := fmt.Sprintf(`,"nextCursor":"%d"`, page+1)
			if strconv.Itoa(page+1) == text {
				next = ""
			}
			return r.Reply(fmt.Sprintf(`{"tools":[{"name":"t%d","inputSchema":{"type":"object"}}]%s}`, page, next))
		},
		// only refuses every other protocol version, without naming its own.
		"only": func(r demo.Request) string {
			if r.Params.ProtocolVersion != text {
				return r.Refuse(-32602, "no")
			}
			return demo.Answer(r)
		},
	}[name]
	if reply != nil {
		f.replies[method] = reply
	}
}

func serveFrames(answer func(demo.Request) string) {
	in := bufio.NewReader(os.Stdin)
	for {
		var size int
		for line := "x"; line != ""; {
			var err error
			if line, err = textproto.NewReader(in).ReadLine(); err != nil {
				return
			}
			_, _ = fmt.Sscanf(line, "Content-Length: %d", &size)
		}
		var request demo.Request
		body := make([]byte, size)
		if _, err := io.ReadFull(in, body); err != nil || json.Unmarshal(body, &request) != nil {
			return
		}
		if reply := answer(request); reply != "" {
			fmt.Printf("Content-Length: %d\r\n\r\n%s", len(reply), reply)
		}
	}
}
