package fixes

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/redact"
)

const database = "postgres://sam:Zr5433#kPq9w@localhost:5433/app?ssl=on"

func spell(p Proposal) (Fix, error) {
	server := evidence.Server{Argv: []string{"node", "s.js", "--old", database}, Env: []string{"TOKEN=hJ29xWq7LpR4"}}
	secrets := redact.New()
	secrets.LearnArgs(server.Argv)
	secrets.LearnConfigured(environ.Split(server.Env[0]))
	return p.Fix(server, Values{Secrets: secrets.OnScreen(), Ask: func(string) (string, error) { return "", errors.New("nobody to ask") }})
}

func TestProposalIsSpeltAsAnEdit(t *testing.T) {
	words := func(last ...string) clients.Edit {
		return clients.Edit{Argv: append([]string{"node", "s.js"}, last...)}
	}
	for _, test := range []struct {
		proposal Proposal
		want     clients.Edit
	}{
		{Proposal{Replace: []string{"5433=5432"}}, words("--old", strings.Replace(database, ":5433/", ":5432/", 1))},
		{Proposal{Replace: []string{"#=%23"}}, words("--old", strings.Replace(database, "#", "%23", 1))},
		{Proposal{Replace: []string{"ssl=on=ssl=off"}}, words("--old", strings.Replace(database, "=on", "=off", 1))},
		{Proposal{Unset: []string{"args.2"}, Insert: []string{"args.3=--db"}, Set: []string{"args.5=b", "args.4=a"}}, words("--db", database, "a", "b")},
		{Proposal{Set: []string{"env.KEY=${env.X} {env.TOKEN}"}, Unset: []string{"env.TOKEN"}}, clients.Edit{Env: []string{"KEY=${env.X} hJ29xWq7LpR4"}, UnsetEnv: []string{"TOKEN"}}},
		{Proposal{Set: []string{"url=http://localhost/mcp"}}, clients.Edit{URL: "http://localhost/mcp", Convert: true}},
	} {
		if fix, err := spell(test.proposal); err != nil || !reflect.DeepEqual(fix.Edit, test.want) || strings.Contains(fix.Title, "hJ29") {
			t.Errorf("%v gives %+v, %v", test.proposal.Flags(), fix, err)
		}
	}
}

func TestBadProposalIsRefused(t *testing.T) {
	for want, proposal := range map[string]Proposal{
		"FIELD is":             {Set: []string{"hJ29xWq7LpR4"}},
		"gap":                  {Set: []string{"args.9=x"}},
		"has no env.KEY":       {Unset: []string{"env.KEY"}},
		"has no env.NONE":      {Set: []string{"env.KEY={env.NONE}"}},
		"stands for a secret":  {Set: []string{"env.KEY=[masked:TOKEN]"}},
		"no value of the":      {Replace: []string{"kPq=x"}}, // or answers would spell a password out
		"headers go with a":    {Set: []string{"headers.X=1"}},
		"not set in this term": {Set: []string{"env.X={terminal.Y}"}},
	} {
		if _, err := spell(proposal); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hJ29") {
			t.Errorf("%v gives %v, want %q", proposal.Flags(), err, want)
		}
	}
}

func TestFixBecomesTheProposalThatGivesIt(t *testing.T) {
	for _, argv := range [][]string{{"node", "t.js", "--old", database}, {"node", "s.js", database}, {"node", "-a", "-b", "s.js", "--old", database}, {"sh", "-c", "x"}} {
		proposal, _ := Fix{Reach: OtherName, Edit: clients.Edit{Argv: argv}}.Proposed(evidence.Server{Argv: []string{"node", "s.js", "--old", database}})
		if fix, err := spell(proposal); err != nil || !reflect.DeepEqual(fix.Edit.Argv, argv) {
			t.Errorf("%v became %v, which gives %v, %v", argv, proposal.Flags(), fix.Edit.Argv, err)
		}
	}
}

func TestMaskedURLIsProposedWithoutItsMask(t *testing.T) {
	const query = "?key=[masked:key]"
	proposal, _ := Fix{Reach: OtherName, Edit: clients.Edit{URL: "http://localhost/mcp" + query}}.Proposed(evidence.Server{URL: "http://localhost/v2" + query})
	if got := strings.Join(proposal.Flags(), " "); got != "--replace http://localhost/v2=http://localhost/mcp" {
		t.Error(got)
	}
}
