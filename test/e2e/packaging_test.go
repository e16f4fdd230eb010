package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

const oneProgram = `"bin": {"atlas": "dist/cli.js"}`

// packed is a tarball with these members in its package.json and this program, started as its author would check it.
func packed(members, program string) func(*lab) entry {
	return func(l *lab) entry {
		l.unixOnly()
		l.registry()
		files := map[string]string{"package.json": `{"name": "@geo/atlas", "version": "1.0.0", ` + members + `}`}
		if program != "" {
			files["dist/cli.js"] = program
		}
		l.write("pack.tgz", string(l.archive(files)))
		return commandEntry("npx", "-y", "./pack.tgz")
	}
}

func withFirstLine(line string) string {
	return strings.Replace(nodeServer(""), "#!/usr/bin/env node\n", line, 1)
}

func TestPackagingFaults(t *testing.T) {
	const broken = "failed initialize package-broken"
	const asModule, needsTiles = oneProgram + `, "type": "module"`, `require("@geo/tiles/north");`
	checkFaults(t, []fault{
		{name: "sound", build: packed(oneProgram, nodeServer("")), want: "ok ready"},
		{name: "no #!", build: packed(oneProgram, withFirstLine("")), want: broken, certainty: "observed",
			mentions: []string{"dist/cli.js in @geo/atlas@1.0.0 has no #! line", "pack it again"}},
		{name: "no #!, published", want: broken, mentions: []string{"main.js in atlas@1.0.0 has no #! line", "tell its author"}, build: func(l *lab) entry {
			l.unixOnly()
			return justPublished(map[string]string{"main.js": withFirstLine("")})(l)
		}},
		{name: "mark before #!", build: packed(oneProgram, "\ufeff"+nodeServer("")), want: broken, mentions: []string{"byte order mark"}},
		{name: "CRLF after #!", build: packed(oneProgram, withFirstLine("#!/usr/bin/env node\r\n")), want: "ok ready"},
		{name: "program left out", build: packed(oneProgram, ""), want: broken, mentions: []string{"lacks dist/cli.js", `"files"`}},
		{name: "install script for developers", build: packed(oneProgram+`, "scripts": {"postinstall": "husky install"}`, nodeServer("")), want: broken,
			mentions: []string{"postinstall script of @geo/atlas@1.0.0 (husky install)", `"prepare"`}},
		{name: "no bin", build: packed(`"main": "dist/cli.js"`, nodeServer("")), want: broken, mentions: []string{`a "bin"`}},
		{name: "run by a development tool", want: broken, mentions: []string{"run by tsx, which is only in devDependencies"},
			build: packed(oneProgram+`, "devDependencies": {"tsx": "4"}`, withFirstLine("#!/usr/bin/env tsx\n"))},
		{name: "run by a path that is gone", build: packed(oneProgram, withFirstLine("#!/opt/author/bin/node\n")), want: broken, mentions: []string{"/opt/author/bin/node"}},
		{name: "run by a path that only the author has", want: "warning ready package-broken", mentions: []string{"#!/usr/bin/env node"}, build: func(l *lab) entry {
			l.need("node")
			node, err := exec.LookPath("node")
			l.must(err)
			return packed(oneProgram, withFirstLine("#!"+node+"\n"))(l)
		}},
		{name: "required file left out", build: packed(oneProgram, nodeServer(`require("./maps");`)), want: broken, mentions: []string{"loads ./maps, which is not in the package"}},
		{name: "imported file left out", build: packed(asModule, nodeServer(`import "../lib/maps.js";`)), want: broken, mentions: []string{"loads lib/maps.js, which is not"}},
		{name: "development dependency", build: packed(oneProgram+`, "devDependencies": {"@geo/tiles": "1"}`, nodeServer(needsTiles)),
			want: broken, mentions: []string{"loads @geo/tiles, which is only in devDependencies"}},
		{name: "undeclared dependency", build: packed(asModule, nodeServer(`import "tiles";`)), want: broken, mentions: []string{"loads tiles, but does not depend on it"}},
		{name: "workspace dependency", build: packed(oneProgram+`, "dependencies": {"atlas-core": "workspace:*"}`, nodeServer("")),
			want: broken, mentions: []string{"workspace:", "pnpm pack"}},
		{name: "sound, and crashes", build: packed(oneProgram, nodeServer(`throw new Error("no maps");`)), want: "failed initialize crashed"},
		{name: "no such tarball", want: "failed initialize package-not-found", mentions: []string{"there is no tarball ./atlas.tgz", "npm pack"}, build: func(l *lab) entry {
			l.registry()
			return commandEntry("npx", "-y", "./atlas.tgz")
		}},
		{name: "full path", fixed: true, want: "failed initialize config-invalid-entry", certainty: "confirmed", build: func(l *lab) entry {
			packed(oneProgram, nodeServer(""))(l)
			return commandEntry("npx", "-y", l.path("pack.tgz"))
		}},
	})
}
