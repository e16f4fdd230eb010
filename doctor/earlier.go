package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcp-doctor/doctor/causes"
	"mcp-doctor/doctor/report"
	"mcp-doctor/fixes"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/platform"
	"mcp-doctor/probes"
)

// MaxEarlier is how many earlier releases are tried.
const MaxEarlier = 8

// searchEarlier goes back from the installed release, and gives the subject with the first that works, or else with the last that it tried.
func (d *Doctor) searchEarlier(ctx context.Context, s *subject, fix *fixes.Fix, tried *report.Tried) (changed *subject, err error) {
	name, _ := fixes.Published(s.launch())
	if name == "" {
		return nil, errors.New("--earlier is for a server that npx, uvx or bunx installs from a registry")
	}
	// This launch installs today's release. The one call that may be allowed is kept for an earlier one.
	s.begin(&sharedLaunches{})
	d.examine(ctx, s, purpose{title: "to see which release it gets"})
	_, versions := probes.Releases(s.last.Launch, installedVersion(s.last))
	if len(versions) == 0 {
		return nil, fmt.Errorf("the registry lists no earlier release of %s, or does so only after a login; if you know one, name it with --set", name)
	}
	if worked, _ := d.lastWorked(name); slices.Index(versions, worked) >= MaxEarlier {
		versions[MaxEarlier-1] = worked
	}
	for _, version := range versions[:min(len(versions), MaxEarlier)] {
		if changed != nil && (ctx.Err() != nil || d.mayOpenBrowser(s) || s.refusals > 0 || s.called != "" && !d.mayCall(s)) {
			break
		}
		if *fix = fixes.Pin(s.last, version); !fix.Applicable() {
			return nil, errors.New("the package's name is not written out in the entry, so it cannot be pinned")
		}
		if changed, err = d.with(s, *fix); err != nil {
			return nil, err
		}
		d.start(ctx, changed, fix.Title)
		if causes.Summarise(changed.last, "").Works {
			break
		}
		tried.Failed = append(tried.Failed, version)
	}
	return changed, nil
}

func installedVersion(c *evidence.Case) string {
	cache := c.Facts.Cache
	if cache == nil {
		cache = probes.Installed(c.Launch)
	}
	if cache == nil || !strings.Contains(cache.Package, "@") {
		return ""
	}
	return cache.Package[strings.LastIndexByte(cache.Package, '@')+1:]
}

// workedFile holds the release of a package that last passed a check. Its time is that of the check.
func (d *Doctor) workedFile(name string) string {
	return filepath.Join(d.options.Home, "releases", url.QueryEscape(name))
}

func (d *Doctor) lastWorked(name string) (version, day string) {
	data, _ := os.ReadFile(d.workedFile(name))
	return string(data), modified(d.workedFile(name)).Format(time.DateOnly)
}

// gatherLeads adds to a settled case what its suggestions need, and remembers a release that works.
func (d *Doctor) gatherLeads(s *subject) {
	c := s.last
	name, pinned := fixes.Published(c.Launch)
	isUnpinned := name != "" && !pinned && launchers.Parse(c.Launch.Argv).Store != ""
	switch port := causes.ClosedPort(c); {
	case port != 0:
		c.Listeners = causes.LikelyListeners(c, port, platform.Listeners())
	case isUnpinned && causes.MayBeBadRelease(c):
		release := evidence.Release{Package: name, Version: installedVersion(c)}
		if version, day := d.lastWorked(name); version != "" {
			release.LastWorked, release.LastWorkedOn = version, day
		}
		day, earlier := probes.Releases(c.Launch, release.Version)
		release.Published, release.HasEarlier = day, len(earlier) > 0
		c.Release = &release
	case isUnpinned && s.depth == 0 && d.options.Home != "" && c.Trace.End == evidence.EndReady && causes.Summarise(c, "").Works:
		if version := installedVersion(c); version != "" && os.MkdirAll(filepath.Dir(d.workedFile(name)), 0o700) == nil {
			_ = os.WriteFile(d.workedFile(name), []byte(version), 0o600) // it is only ever a hint
		}
	}
}
