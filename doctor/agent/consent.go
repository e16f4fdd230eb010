package agent

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/redact"
	"mcp-doctor/platform"
)

// question ends a request before it has done anything. The client asks its user, and makes the request again with the answer.
type question struct{ text, state string }

func (q question) Error() string { return q.text }

const agree = "agree"

// result asks for a ticked box, since some clients accept an empty form by themselves.
func (q question) result() *mcp.CallToolResult {
	form := &jsonschema.Schema{Type: "object", Required: []string{agree},
		Properties: map[string]*jsonschema.Schema{agree: {Type: "boolean", Title: "Yes, do this", Default: []byte("false")}}}
	return &mcp.CallToolResult{RequestState: q.state, InputRequests: mcp.InputRequestMap{agree: &mcp.ElicitParams{Message: q.text, RequestedSchema: form}}}
}

// agreed reports the user's yes to exactly this text. Without one, the request has to end with the error, which may be nil.
// command is what the user could run instead.
func (r *request) agreed(text string, command []string) (bool, error) {
	asked := question{redact.Printable(text), fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}
	answer, isAnswered := r.Params.InputResponses[agree].(*mcp.ElicitResult)
	isAnswered = isAnswered && r.Params.RequestState == asked.state
	capabilities := r.ClientCapabilities()
	switch {
	case isAnswered && answer.Action == "accept" && answer.Content[agree] == true:
		return true, nil
	case isAnswered:
		r.handOver("There was no yes from the user. Do not try to get around that.", command)
	case capabilities == nil || capabilities.Elicitation == nil || capabilities.Elicitation.Form == nil && capabilities.Elicitation.URL != nil:
		r.handOver("This needs the user's yes, and this client cannot ask for it.", command)
	default:
		return false, asked
	}
	return false, nil
}

// handOver leaves it to the user. The command holds only the model's own words, a path and names.
func (r *request) handOver(why string, command []string) {
	self, _ := os.Executable()
	r.advice = "Nothing was done. " + why + " Tell them what it would do, and that they can run it in a terminal:\n" +
		redact.Printable(launchers.Quote(r.options.Env.OS, command...))
	if _, err := platform.LookPath(command[0], r.options.Env.Vars, ""); err != nil {
		r.advice += "\nIf their terminal does not find mcp-doctor, it is at " + launchers.Quote(r.options.Env.OS, self)
	}
}

// pairs gives NAME=VALUE in a fixed order.
func pairs(values map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, name+"="+values[name])
	}
	return list
}
