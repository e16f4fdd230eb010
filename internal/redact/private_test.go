package redact

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
)

func TestPrivateWordsAreHiddenInEveryEncoding(t *testing.T) {
	const words = `Zoë Marsh & "clinic" visit`
	hide := Private([]string{words, "Marsh Lane"})
	for _, echo := range []string{words, url.QueryEscape(words), url.PathEscape(words), url.QueryEscape(url.QueryEscape(words)), strings.ToUpper(words),
		`Zo\u00eb Marsh & \"clinic\" visit`, `Zo\xeb Marsh & "clinic" visit`, "Zoë Marsh &amp; &quot;clinic&quot; visit", base64.StdEncoding.EncodeToString([]byte(words)), "marsh-lane"} {
		if got := hide("404 for /find?q=" + echo + " token=abc"); got != "404 for /find?q=[argument] token=abc" {
			t.Errorf("%s gives %s", echo, got)
		}
	}
}

func TestPasswordsInSQL(t *testing.T) {
	for _, statement := range []string{
		"CREATE ROLE ann LOGIN ENCRYPTED PASSWORD 'Fern 7''x'", "alter user ann with password E'Fern7'", "ALTER USER ann IDENTIFIED BY Fern7#x",
		`{"sql":"CREATE USER ann IDENTIFIED BY \"Fern7\""}`, "CREATE USER 'ann'@'%' IDENTIFIED WITH caching_sha2_password BY 'Fern7'",
		"SET PASSWORD FOR 'ann'@'%' = PASSWORD('Fern7')", "CREATE LOGIN ann WITH PASSWORD = N'Fern7'", "CREATE SECRET (TYPE s3, SECRET 'Fern7')",
		"INSERT INTO users (name, password) VALUES ('ann', 'Fern7'), ('bo', crypt('Fern8'))", "UPDATE users SET password = 'Fern7' WHERE id = 1",
	} {
		if got := New().Text(statement); strings.Contains(got, "Fern") || strings.Contains(statement, "ann") && !strings.Contains(got, "ann") {
			t.Errorf("%s gives %s", statement, got)
		}
	}
	for _, text := range []string{"the user was identified by name", "SELECT password FROM users WHERE name = 'ann'", "INSERT INTO notes (title, body) VALUES ('a', 'b')"} {
		if got := New().Text(text); got != text {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestPasswordsAfterAnyOption(t *testing.T) {
	for line, hidden := range map[string]bool{
		"server -p swordfish": true, "npx -y server --login Fern7!x": true, "server --dbpass swordfish": true, "server -a Fern-Gully-7": true,
		"server -p 5432": false, "server --transport stdio": false, "npx -y @Maps/Server2": false, "server --region eu-west-1": false, "server --root /srv/Maps2": false,
	} {
		words, r := strings.Fields(line), New()
		r.LearnArgs(words)
		if got := strings.Join(r.Args(words), " "); HasMask(got) != hidden {
			t.Errorf("%s gives %s", line, got)
		}
	}
}
