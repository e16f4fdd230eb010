package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
)

func damagedCache(in *inquiry) *Finding {
	cache := in.Facts.Cache
	if cache == nil || cache.Folder == "" || in.Trace.End == evidence.EndExplained {
		return nil
	}
	unloadable := in.said.OfLoading() || in.cannotLoadItself() || in.said.Is(complaint.BadTree) || in.said.Is(complaint.NoFile) && strings.HasPrefix(in.said.Line, "npm ")
	unverified := cache.Skipped != "" || cache.Scripted > 0 || cache.Launcher == "bun"
	if cache.Damaged == 0 && !unloadable && (!unverified || !in.exited()) {
		return nil
	}
	cause := cacheCause(cache)
	f := cause.finding(suspected, "the copy of %s that %s keeps no longer works", cmp.Or(cache.Package, in.run.Package()), cache.Launcher)
	damage, blamed := in.damageByBlame()
	if len(damage) > 0 {
		f.Message = describeDamage(damage[0])
	} else if in.said.Is(complaint.OtherABI) {
		f = runtimeVersion.finding(suspected, "the copy that %s keeps was built for another version of Node", cache.Launcher)
	}
	in.withStderr(f)
	if len(damage) > 1 {
		f.with("also", otherDamage(damage[1:], cache.Damaged-1))
	}
	fix := fixes.Reinstall(*cache)
	fix.Guess = len(damage) == 0
	f.help("rename or delete %s, and %s installs it anew", cache.Folder, cache.Launcher)
	switch verdict := in.prove(f, fix); {
	case verdict.Helped():
	case verdict == evidence.Untried && len(damage) > 0:
		if blamed {
			f.Certainty = observed
		}
	case blamed:
		f.with("note", "a fresh copy could not be made to work just now, so nothing is changed")
	default:
		return nil
	}
	return f
}

func cacheCause(cache *evidence.Cache) Code {
	switch cache.Launcher {
	case "uv":
		return uvCacheCorrupt
	case "bun":
		return bunCacheCorrupt
	}
	return npxCacheCorrupt
}

// damageByBlame puts first a damaged file that the server's error names, and reports whether there is one.
func (in *inquiry) damageByBlame() (damage []evidence.Damage, blamed bool) {
	damage = slices.Clone(in.Facts.Cache.Damage)
	said := strings.Join(in.stderr, "\n")
	for i, each := range damage {
		stem, _, _ := strings.Cut(base(cmp.Or(each.File, each.Package)), ".")
		if stem != "" && (strings.Contains(said, stem+"'") || strings.Contains(said, base(cmp.Or(each.File, each.Package)))) {
			damage[0], damage[i] = damage[i], damage[0]
			return damage, true
		}
	}
	return damage, false
}

// otherDamage names the first few of a total, which the list of damage may not hold whole.
func otherDamage(listed []evidence.Damage, total int) string {
	var names []string
	for _, each := range listed[:min(len(listed), 5)] {
		names = append(names, strings.Trim(each.Package+"/"+each.File, "/"))
	}
	text := count(total, "more file") + " damaged: " + strings.Join(names, ", ")
	if total > len(names) {
		text += fmt.Sprintf(" and %d more", total-len(names))
	}
	return text
}

func describeDamage(d evidence.Damage) string {
	owner := "the cached copy of " + d.Package
	if d.Package == "" {
		owner = "the server's cache folder"
	}
	switch {
	case d.File == "":
		return "the server's cache folder lacks the package " + d.Package
	case d.Kind == evidence.Missing:
		return owner + " lacks " + d.File
	case d.Kind == evidence.Truncated:
		return fmt.Sprintf("in %s, %s is cut short", owner, d.File)
	case d.Kind == evidence.Unrunnable:
		return fmt.Sprintf("in %s, %s lacks the permission to be run", owner, d.File)
	case d.Kind == evidence.Leftover:
		return fmt.Sprintf("%s holds %s, left by an interrupted upgrade", owner, d.File)
	}
	return fmt.Sprintf("in %s, %s differs from the published file", owner, d.File)
}

// unusedDamage is only information: the server starts, and the user may have made the change on purpose.
func unusedDamage(in *inquiry) *Finding {
	cache := in.Facts.Cache
	if cache == nil || len(cache.Damage) == 0 {
		return nil
	}
	return cacheCause(cache).finding(observed, "%s, though the server starts", describeDamage(cache.Damage[0])).as(Info).
		help("if a tool fails, rename or delete %s", cache.Folder)
}

func staleLock(in *inquiry) *Finding {
	if in.Facts.Cache == nil || in.Facts.Cache.StaleLock == "" || !in.Trace.Silent() {
		return nil
	}
	lock := in.Facts.Cache.StaleLock
	f := npxLockStale.finding(observed, "npx is waiting for a lock that an earlier npx left behind").
		with("lock", lock).help("delete that folder, or wait a minute for it to expire")
	in.prove(f, fixes.RemoveLock(lock))
	return f
}

func unwritableCache(in *inquiry) *Finding {
	cache := in.Facts.Cache
	if cache == nil || !in.diedAtStart() || !in.said.Is(complaint.Forbidden, complaint.ReadOnly, complaint.DiskFull, complaint.WrongType) {
		return nil
	}
	// The server's own errors name the cache too, in their stack traces.
	fromLauncher := slices.ContainsFunc(in.stderr, func(line string) bool {
		launcher := strings.HasPrefix(line, "npm ") || strings.HasPrefix(line, "error:") || strings.Contains(line, "ause")
		return launcher && strings.Contains(line, cache.Root)
	})
	if cache.Unwritable == "" && !fromLauncher {
		return nil
	}
	f := in.withStderr(cacheNotWritable.finding(observed, "%s cannot write to its cache in %s", cache.Launcher, cache.Root))
	switch {
	case in.said.Is(complaint.DiskFull):
		return f.help("free some space on the disk that holds %s", cache.Root)
	case in.said.Is(complaint.ReadOnly, complaint.WrongType) || in.OS == "windows":
		return f.help("make %s a folder that you can write to, or point the launcher at another cache", cache.Root)
	}
	return f.help("take it back with: `sudo chown -R \"$(id -u):$(id -g)\" %s`", in.quote(cmp.Or(cache.Root, cache.Unwritable)))
}
