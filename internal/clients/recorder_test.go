package clients

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"testing"
)

const recordFlag = "record-launch"

// TestMain lets the test binary be the server that real clients start.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == recordFlag {
		record(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// recording is how a client started a server and greeted it.
type recording struct {
	Argv, Env  []string
	Dir, First string
	Offers     string
	Name       string
	Roots      bool
}

// record serves one tool, refuses server/discover, and saves the first launch that gets as far as initialize.
func record(file string) {
	seen := recording{Argv: os.Args, Env: os.Environ()}
	seen.Dir, _ = os.Getwd()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var message struct {
			ID     json.RawMessage
			Method string
			Params struct {
				ProtocolVersion string
				ClientInfo      struct{ Name string }
				Capabilities    struct{ Roots *struct{} }
			}
		}
		if json.Unmarshal(lines.Bytes(), &message) != nil || message.ID == nil || message.Method == "" {
			continue
		}
		if seen.First == "" {
			seen.First = message.Method
		}
		reply := `"error":{"code":-32601,"message":"Method not found"}`
		switch params := message.Params; message.Method {
		case "initialize":
			seen.Offers, seen.Name, seen.Roots = params.ProtocolVersion, params.ClientInfo.Name, params.Capabilities.Roots != nil
			if out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
				_ = json.NewEncoder(out).Encode(seen)
				out.Close()
			}
			reply = fmt.Sprintf(`"result":{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":"notes","version":"1"}}`, seen.Offers)
		case "tools/list":
			reply = `"result":{"tools":[{"name":"add","inputSchema":{"type":"object"}}]}`
		case "ping":
			reply = `"result":{}`
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", message.ID, reply)
	}
}
