package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARepairOfTheCacheKeepsWhatTheServerStored(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	server, modules := l.registry().installed()
	stored := l.write(filepath.Join(modules, "@geo", "atlas", "data", "places.jsonl"), "home\n")
	deleteMaps(l, modules)
	l.holds(l.feed("", append([]string{"proxy", "--fix", "--", server.Command}, server.Args...)...).stderr, "may keep data in")
	l.expect(0, []string{l.config("mcp.json", map[string]entry{"atlas": server}), "--fix", "--yes"}, "has stored there: node_modules/@geo/atlas/data/places.jsonl\n")
	l.write(stored, l.read(stored)+"work\n")
	l.expect(0, []string{"undo"})
	if got := l.read(stored); got != "home\nwork\n" {
		t.Errorf("the server's file holds %q", got)
	}
}

func TestTheProxyLetsADetachedJobFinish(t *testing.T) {
	t.Parallel()
	for name, detach := range map[string]string{"own session": "setsid %s &", "own streams": "nohup %s </dev/null >/dev/null 2>&1 &"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.linuxOnly()
			server := l.shellServer(strings.Replace(detach, "%s", `sh -c 'until [ -e ~/go ]; do sleep 0.1; done; touch ~/done'`, 1))
			l.talk(l.command("proxy", "--", server.Command)).greet("notes-app").leave()
			l.write("~/go", "")
			l.waitUntil("the job has finished", func() bool { return l.exists("~/done") })
			_, log, _ := l.newest()
			l.holds(log, "is left running")
		})
	}
}

func TestWhatALoginProfileStartsRunsOn(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.unixOnly()
	l.setenv("SHELL=/bin/sh")
	l.write("~/.profile", "(until [ -e ~/go ]; do sleep 0.1; done; touch ~/done) </dev/null >/dev/null 2>&1 &\ntouch ~/asked\n")
	l.expect(0, []string{l.config("claude_desktop_config.json", map[string]entry{"notes": fake()})})
	l.write("~/go", "")
	l.waitUntil("the profile's job has finished", func() bool { return l.exists("~/asked") && l.exists("~/done") })
}

func TestAReportThatWasAddedToIsKept(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	args := []string{"--report", "report.md", "--", serverPath}
	l.expect(0, args)
	l.expect(0, args)
	mine := l.read("report.md") + "It began on Monday.\n"
	l.write("report.md", mine)
	l.expect(2, args, "something that you added")
	if l.read("report.md") != mine {
		t.Error("the report was overwritten")
	}
}

func TestHardLinksStayLinkedAndUndoPassesADeletedEntry(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	config := l.config("mcp.json", map[string]entry{"a": commandEntry(" " + serverPath), "b": commandEntry(serverPath + " ")})
	l.must(os.Link(config, l.path("twin.json")))
	l.expect(0, []string{config, "--fix", "--yes"})
	if l.read("twin.json") != l.read(config) {
		t.Error("the link was broken")
	}
	l.config("mcp.json", map[string]entry{"b": fake()})
	l.expect(0, []string{"undo"}, "Undone")
	if want := l.config("want.json", map[string]entry{"b": commandEntry(serverPath + " ")}); l.read(config) != l.read(want) {
		t.Errorf("undo left:\n%s", l.read(config))
	}
}
