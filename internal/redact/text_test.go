package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// filler is the random-looking body of the fake secrets.
const filler = "q7Zr2Lw9" + "Xk4Tb8Vn" + "3Hc6Md1P" + "f5Gj0YsU" + "e8Ra4Wz7"

func pemBlock() []string {
	key := make([]byte, 110)
	for i := range key {
		key[i] = byte(i*i*31 + i*7 + 48)
	}
	lines := []string{"-----BEGIN " + "PRIVATE KEY-----"}
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(key[:102])), 64) {
		lines = append(lines, string(line))
	}
	return append(lines, "-----END "+"PRIVATE KEY-----")
}

// taught knows an ordinary config, none of which may blank the text around it.
func taught() *Redactor {
	r := New()
	for _, pair := range []string{
		"NOTES_KEY=" + filler[:16], "MODE=server", "NAME=notes", "PROJECT=my-notes-app", "LEVEL=x",
		"NODE_ENV=production", "PORT=3000", "DEBUG=1", "USE_AUTH=true", "POSTGRES_PASSWORD=postgres",
		"PATH=/opt/node/bin:/usr/bin", "BASE_URL=https://api.example.com/v1", "API_TOKEN=${env:API_TOKEN}",
		"DATABASE_URL=postgres://app:" + filler[20:32] + "@db.example.com:5432/notes",
	} {
		name, value, _ := strings.Cut(pair, "=")
		r.LearnConfigured(name, value)
	}
	r.LearnArgs([]string{"npx", "-y", "@modelcontextprotocol/server-postgres@0.6.2", "--port", "3000", "--transport=stdio", "mcp==1.2.0"})
	return r
}

var diagnosticText = []string{
	"SyntaxError: Unexpected token '&&='",
	`SyntaxError: Unexpected token 'N', "Notes serv"... is not valid JSON`,
	"Unexpected token: '}'", "Unexpected token: punc (})", "invalid token", "invalid token: expired", "bad token: malformed",
	`WWW-Authenticate: Bearer error="invalid_token", realm="mcp"`,
	`Bearer resource_metadata="https://example.com/.well-known/oauth-protected-resource"`,
	"Bearer token required", "Authorization: required", "Authorization header is missing", "authorization: user lacks access",
	"Error: NOTES_TOKEN is not set", "KeyError: 'NOTES_TOKEN'", "sh: NOTES_TOKEN: unbound variable", "NOTES_TOKEN: undefined",
	"missing NOTES_TOKEN: add it to the env of this server", "API_KEY= node server.js", "OPENAI_API_KEY: Field required",
	"password: authentication failed", `password authentication failed for user "app"`, "(using password: YES)",
	"usage: notes --token TOKEN [--api-key <key>]", "error: --api-key is required", "pass --token with a value",
	"error: unknown option '--api-key'", "required: --token, --url", "--token --verbose", "--token-file /run/secrets/notes",
	"error: required option '--api-key <key>' not specified", "  --api-key     API key for the service",
	"--no-auth server.js", "Missing credentials: set them first",
	`{"_meta":{"progressToken":"a1b2c3d4e5f6"},"max_tokens": 100,"maxTokens":5,"nextPageToken":"Zx81Kq0Lm2"}`,
	`{"password":{"type":"string"},"token":null,"auth":true,"secret":"","key":"name","required":["token","password"]}`,
	`{"token_type":"Bearer","token_endpoint":"https://example.com/token","author":"Ada","keywords":["a"]}`,
	`{"log":"enter password:","id":1}`, `{"log":"API_KEY=","id":1}`, `{"code":-32601,"state":"open"}`,
	`{"env":{"API_KEY":"${env:API_KEY}","TOKEN":"${input:token}","Authorization":"Bearer ${TOKEN}"}}`,
	"API_KEY=$API_KEY TOKEN=%TOKEN%", "postgres://${DB_USER}:${DB_PASSWORD}@localhost/notes",
	"Cannot find module '/home/ada/.npm/_npx/9833c18b2d85bc59/node_modules/playwright-core/lib/context.js'",
	"/home/ada/.cache/uv/archive-v0/Xk3_9aBqLm2Zp0RtY7wVc/lib/python3.12/site-packages/mcp/server/auth/token.py:41",
	`C:\Users\ada\AppData\Local\npm-cache\_npx\9833c18b2d85bc59\node_modules\token\index.js`,
	"    at getToken (/srv/app/auth.js:12:5)", "    at auth.js:12:5", "    at Auth.getToken (node:internal/token:1234:15)", "token.go:88: oops",
	`    api_key = os.environ["API_KEY"]`, `    token = os.getenv("TOKEN")`, "  const token = process.env.NOTES_TOKEN;",
	"    client = Client(api_key=api_key, token=self.token)", "if (token == null) throw", "auth::token::load failed",
	"sha512-" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("\x8f\x03 integrity\xe1\x7c\xfb\x55", 4))),
	"sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
	"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
	"npm_config_cache=/tmp/cache npm_package_devDependencies_typescript_eslint_parser=8.1.0 sk-learn-compatible-estimators",
	"task-9833c18b2d85bc599833c18b2d85bc59", "ASIA-PACIFIC-SOUTHEAST-REGION",
	"PWD=/home/ada OLDPWD=/tmp SSH_AUTH_SOCK=/tmp/agent.1 XAUTHORITY=/run/x GIT_AUTHOR_NAME=Ada XDG_SESSION_TYPE=x11",
	"GOOGLE_APPLICATION_CREDENTIALS=/home/ada/key.json",
	"https://registry.example.com/@scope/pkg/-/pkg-1.0.0.tgz", "http://localhost:3000/@me", "http://[::1]:3000/@me",
	"git+ssh://git@github.com/ada/notes.git", "file:///C:/Users/ada/node_modules/@scope/pkg", "https://example.com/?code=404&state=open",
	"the key must start with -----BEGIN " + "PRIVATE KEY----- and end with -----END " + "PRIVATE KEY-----",
	"the server in /srv/notes/my-notes-app failed: x is not a server", "MODE=serverless NAME=other",
	"NODE_ENV=production PORT=3000 DEBUG=1 USE_AUTH=true PATH=/opt/node/bin:/usr/bin",
	"GET https://api.example.com/v1 failed", "getaddrinfo ENOTFOUND db.example.com",
	"@modelcontextprotocol/server-postgres@0.6.2 cannot reach postgres://db.example.com:5432/notes with mcp==1.2.0",
	"protocol 2025-06-18, node v14.21.3, 100% done & more", "héllo 世界 \x1b[31mred\x1b[0m", "",
	"Invalid credentials: unauthorized_client", "Error loading secret: FileNotFoundError", `{"apiKey":"Required"}`,
	"Could not read credentials: /home/ada/.aws/credentials", "Authorization: Bearer undefined", "remove `API_KEY=` from it",
	"cache key 9f86d081884c7d659a2feaa0c55ad015",
	`"cookie": "^0.7.1"`, "jsonwebtoken: 9.0.2", "cannot read secret: ENOENT", "-v /secrets:/run/secrets", "<token>", "['API_KEY', 'NOTES_TOKEN']",
	"undefined symbol: _ZN2v87Isolate10GetCurrentEv", "at V8SnapshotDataBuilder", "no model Qwen2.5-Coder-32B-Instruct", "getS3BucketV2Policy",
	"sha1-" + "Ye61bNc3Ru95TaKd82hQp4Lw07V=", "the token is invalid", "token 'expired'",
	"signal: killed", "session: started", "auth: oauth", "npm error code E401", "Tokens: 1234", "keys: name, value",
}

func TestDiagnosticTextSurvives(t *testing.T) {
	for _, r := range []*Redactor{nil, taught()} {
		for _, text := range diagnosticText {
			quoted, _ := json.Marshal(text)
			for _, s := range []string{text, string(quoted)} {
				if got := r.Text(s); got != s {
					t.Errorf("Text(%s)\n   = %s", s, got)
				}
			}
		}
		if got := r.Lines(diagnosticText); !slices.Equal(got, diagnosticText) {
			t.Errorf("Lines made %q", slices.DeleteFunc(got, func(s string) bool { return slices.Contains(diagnosticText, s) }))
		}
	}
}

func TestShapes(t *testing.T) {
	// § stands for a random-looking value.
	for _, c := range []struct{ text, want string }{
		{"use ghp" + "_§.", "use [masked:github-token]."},
		{"sk-" + "ant-api03-§", "[masked:api-key]"},
		{"xox" + "b-1234-5678-§", "[masked:slack-token]"},
		{"AK" + "IA" + strings.ToUpper(filler[:16]), "[masked:aws-key-id]"},
		{"ey" + "JhbGciOiJub25lIn0.§.§ expired", "[masked:jwt] expired"},
		{"https://hooks.slack.com/" + "services/T01/B02/§", "https://hooks.slack.com/services/[masked:webhook]"},
		{"Authorization: Bearer abc", "Authorization: Bearer [masked:Authorization]"},
		{"Authorization: Custom §", "Authorization: [masked:Authorization]"},
		{`{"authorization":"Basic YTpi"}`, `{"authorization":"Basic [masked:authorization]"}`},
		{`[(b'authorization', b'Bearer §')]`, `[(b'authorization', b'Bearer [masked:authorization]')]`},
		{"sent Bearer § today", "sent Bearer [masked:Authorization] today"},
		{"Cookie: a=1; sid=two\nHost: h", "Cookie: [masked:Cookie]\nHost: h"},
		{"X-Api-Key: §", "X-Api-Key: [masked:X-Api-Key]"},
		{"redis://:pw@host", "redis://:[masked:url.password]@host"},
		{"mysql://app:p@ss@host/db", "mysql://app:[masked:url.password]@host/db"},
		{"mysql://app:p/s#s@host/db", "mysql://app:[masked:url.password]@host/db"},
		{"https://§@host/x", "https://[masked:url.user]@host/x"},
		{"postgres%3A%2F%2Fapp%3Apw%40host", "postgres%3A%2F%2Fapp%3A[masked:url.password]%40host"},
		{"https://h/mcp?key=abc&page=2&code=§", "https://h/mcp?key=[masked:key]&page=2&code=[masked:code]"},
		{`  "password": "two words",`, `  "password": "[masked:password]",`},
		{`  "API_KEY": "unclosed,`, `  "API_KEY": "[masked:API_KEY]`},
		{`  "API_KEY" "§",`, `  "API_KEY" "[masked:API_KEY]",`},
		{`  "API_KEY: "§",`, `  "API_KEY: "[masked:API_KEY]",`},
		{`  "API_KEY": §",`, `  "API_KEY": [masked:API_KEY]",`},
		{`  “API_KEY”: “abc”,`, `  “API_KEY”: “[masked:API_KEY]”,`},
		{`{"password":123456}`, `{"password":"[masked:password]"}`},
		{`"{\"secret\":\"a\\\"b\"}"`, `"{\"secret\":\"[masked:secret]\"}"`},
		{"{ apiKey: \x1b[32m'abc'\x1b[39m }", "{ apiKey: \x1b[32m'[masked:apiKey]'\x1b[39m }"},
		{`api_key = "abc"`, `api_key = "[masked:api_key]"`},
		{"  password: correct horse battery", "  password: [masked:password]"},
		{"API_KEY=x node app.js", "API_KEY=[masked:API_KEY] node app.js"},
		{"MYSQL_PASS=a&b,c", "MYSQL_PASS=[masked:MYSQL_PASS]"},
		{"//registry.example.com/:_authToken=abc", "//registry.example.com/:_authToken=[masked:_authToken]"},
		{"Server=db;Pwd=two words;Port=1", "Server=db;Pwd=[masked:Pwd];Port=1"},
		{"run --token x --port 1", "run --token [masked:token] --port 1"},
		{"run --figma-api-key=abc", "run --figma-api-key=[masked:figma-api-key]"},
		{"[\n \"--key\",\n \"abc\"\n]", "[\n \"--key\",\n \"[masked:key]\"\n]"},
		{"mysql://[masked:user]:pw@host", "mysql://[masked:user]:[masked:url.password]@host"},
		{"your API key is §", "your API key is [masked:key]"},
		{"token '§' expired", "token '[masked:token]' expired"},
		{"[(b'x-api-key', b'§')]", "[(b'x-api-key', b'[masked:x-api-key]')]"},
		{"<Password>two words</Password>", "<Password>[masked:Password]</Password>"},
		{"using token §.", "using token [masked:token]."},
		{"Incorrect API key provided: §", "Incorrect API key provided: [masked:key]"},
		{`{"name":"API_KEY","value":"abc"}`, `{"name":"API_KEY","value":"[masked:API_KEY]"}`},
		{"DB_PASS=a;b'c;PORT=1", "DB_PASS=[masked:DB_PASS];PORT=1"},
		{"set TOKEN=<your token> first", "set TOKEN=[masked:TOKEN:placeholder] first"},
		{`{"log":"--token \"a","id":"b"}`, `{"log":"--token \"[masked:token]","id":"b"}`},
		{"invalid token: §", "invalid token: [masked:token]"},
		{"API_KEY=YOUR_API_KEY", "API_KEY=[masked:API_KEY:placeholder]"},
		{`"token": "abc "`, `"token": "[masked:token:stray-whitespace]"`},
	} {
		text := strings.ReplaceAll(c.text, "§", filler)
		var r *Redactor
		if got := r.Text(text); got != c.want {
			t.Errorf("Text(%q)\n   = %q\nwant %q", text, got, c.want)
		}
		if again := r.Text(c.want); again != c.want {
			t.Errorf("Text(%q) = %q, want no change", c.want, again)
		}
	}
}

func TestLearntValues(t *testing.T) {
	r := taught()
	r.LearnConfigured("LONG_TOKEN", strings.ToLower(filler))
	r.LearnConfigured("PIN_SECRET", "ab")
	r.LearnConfigured("DB_PASS", "hunter2")
	long, key := strings.ToLower(filler), filler[:16]
	for _, c := range []struct{ text, want string }{
		{"x" + key + "y", "x[masked:NOTES_KEY]y"},
		{key + key, "[masked:NOTES_KEY][masked:NOTES_KEY]"},
		{"Authorization: Bearer " + key, "Authorization: Bearer [masked:NOTES_KEY]"},
		{key[:7] + "\x1b[1m" + key[7:], "[masked:NOTES_KEY]"},
		{key[:5] + "\x1b]0;title\a" + key[5:], "[masked:NOTES_KEY]"},
		{strings.Join(strings.Split(key, ""), "\x00"), "[masked:NOTES_KEY]"},
		{"got " + key[:3] + "\r\n  " + key[3:], "got [masked:NOTES_KEY]\r\n[masked:NOTES_KEY]"},
		{"starts " + long[:20] + "...", "starts [masked:LONG_TOKEN]..."},
		{"has " + long[9:23] + " inside", "has [masked:LONG_TOKEN] inside"},
		{"cut at " + long[:6], "cut at [masked:LONG_TOKEN]"},
		{"ENOTFOUND " + strings.ToLower(key), "ENOTFOUND [masked:NOTES_KEY]"},
		{fmt.Sprintf("%x <Buffer % x>", key, key), "[masked:NOTES_KEY] <Buffer [masked:NOTES_KEY]>"},
		{"hunter2, not hunter22", "[masked:DB_PASS], not hunter22"},
		{"password postgres refused", "password [masked:POSTGRES_PASSWORD] refused"},
		{"ab: PIN_SECRET=ab", "ab: PIN_SECRET=[masked:PIN_SECRET]"},
		{`server { MODE: 'server' } "NAME":"notes"`, `server { MODE: '[masked:MODE]' } "NAME":"[masked:NAME]"`},
		{"postgres://app:" + filler[20:32] + "@db", "postgres://app:[masked:DATABASE_URL.password]@db"},
	} {
		if got := r.Text(c.text); got != c.want {
			t.Errorf("Text(%q)\n   = %q\nwant %q", c.text, got, c.want)
		}
	}
}

func TestPEM(t *testing.T) {
	block := pemBlock()
	body := block[1 : len(block)-1]
	whole := strings.Join(block, "\n")
	quoted, _ := json.Marshal(whole)
	var prefixed []string
	for _, line := range block {
		prefixed = append(prefixed, "12:00:01 [notes] "+line)
	}
	var r *Redactor
	for name, got := range map[string]string{
		"text":          r.Text(whole),
		"JSON":          r.Text(string(quoted)),
		"one line":      r.Text(strings.Join(block, " ")),
		"lines":         strings.Join(r.Lines(block), "\n"),
		"log prefixes":  strings.Join(r.Lines(prefixed), "\n"),
		"no first line": strings.Join(r.Lines(block[1:]), "\n"),
		"no last line":  strings.Join(r.Lines(block[:len(block)-1]), "\n"),
	} {
		for _, line := range body {
			if strings.Contains(got, line[:8]) || strings.Contains(got, line[len(line)-8:]) {
				t.Errorf("%s: %q survives in\n%s", name, line, got)
			}
		}
	}
	if got := r.Text(body[0]); got != "[masked:pem]" {
		t.Errorf("a line of the body alone became %q", got)
	}
	if got := r.Text(string(quoted)); !json.Valid([]byte(got)) {
		t.Errorf("no longer JSON: %s", got)
	}
}

func TestAnonymous(t *testing.T) {
	for _, c := range []struct{ home, user, text, want string }{
		{"/home/ada", "ada", "/home/ada/x:/home/ada", "~/x:~"},
		{"/home/ada/", "ada", `"\/home\/ada\/x" %2Fhome%2Fada%2Fx`, `"~\/x" ~%2Fx`},
		{"/home/ada", "ada", `"a\n/home/ada"`, `"a\n~"`},
		{"/home/ada", "ada", "file:///home/ada/x", "file://~/x"},
		{"/home/ada", "ada", "/home/adam adapter /var/home/ada", "/home/adam adapter /var/home/[masked:user]"},
		{"/home/ada", "ada", "USER=ada Ada@host -home-ada-x", "USER=[masked:user] [masked:user]@host -home-[masked:user]-x"},
		{`C:\Users\Nan Lee`, `CORP\nlee`, `c:\users\nan lee\x C:/Users/Nan%20Lee/x "C:\\Users\\Nan Lee\\x"`, `~\x ~/x "~\\x"`},
		{`C:\Users\Nan Lee`, `CORP\nlee`, `/mnt/c/Users/Nan Lee D:\nlee\x`, `/mnt/c/Users/[masked:user] D:\[masked:user]\x`},
		{"/root", "root", "/root/.npm is owned by root, see /srv/root and ./root", "~/.npm is owned by root, see /srv/root and ./root"},
		{"/home/node", "node", "node /home/node/node_modules /usr/bin/node", "node ~/node_modules /usr/bin/node"},
		{"/home/user", "user", "the user can mend /home/user/x", "the user can mend ~/x"},
		{"/home/masked", "masked", "TOKEN=abc", "TOKEN=[masked:TOKEN]"},
		{"/", "", "/usr/bin", "/usr/bin"},
	} {
		r := New().Anonymous(c.home, c.user)
		if got := r.Text(c.text); got != c.want || r.Text(got) != got {
			t.Errorf("home %s: Text(%s)\n   = %s\nwant %s", c.home, c.text, got, c.want)
		}
	}
}

func TestAnonymousSharesWhatIsLearnt(t *testing.T) {
	r := New()
	report := r.Anonymous("/home/ada", "ada")
	r.LearnConfigured("NOTES_KEY", filler)
	if got := report.Text("/home/ada " + filler); got != "~ [masked:NOTES_KEY]" {
		t.Errorf("report: %s", got)
	}
	if got := r.Text("/home/ada"); got != "/home/ada" {
		t.Errorf("the screen lost its path: %s", got)
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"plain\té 世界 👩‍💻\n":                         "plain\té 世界 👩‍💻\n",
		"\x1b[1;31mred\x1b(B\x1b[m\x1b[2J\x1b[?25l": "red",
		"\x1b]0;title\aa\x1b]8;;http://h\x1b\\b":    "ab",
		"\x1bPdata\x1b\\c":                          "c",
		"\x1b]0;unfinished\nnext":                   `\x1b]0;unfinished` + "\nnext",
		"a\a\b\r\x00\x7f\x1bc\x1b[":                 `a\x07\x08\x0d\x00\x7f\x1bc\x1b[`,
		"\u009b2J\u202eabc\u2066":                   `\u009b2J\u202eabc\u2066`,
		"\xff\x9b\ufffd":                            `\xff\x9b` + "\ufffd",
	} {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}
