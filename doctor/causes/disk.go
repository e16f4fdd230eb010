package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\`) || len(path) > 2 && path[1] == ':'
}

// followsFolder reports whether the complaint's path depends on where the client starts the server. A server that
// is started in / makes its relative paths look like absolute ones.
func (in *inquiry) followsFolder() bool {
	path := in.said.Subject
	if path == "" || in.run.Role == launchers.RunsContainer || strings.ContainsAny(path[:1], "~$%") {
		return false
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	system := slices.Contains(strings.Fields("Users Volumes Library Applications home root etc var usr opt srv mnt media tmp private run proc sys dev path"), top)
	return !isAbsolute(path) || in.heldIn() == "" && (in.Launch.Dir == "/" && !system || strings.HasPrefix(strings.ToLower(path), `c:\windows\system32\`))
}

// writesInFolder is a server that makes its logs or data wherever it is started.
func (in *inquiry) writesInFolder() *Finding {
	f := in.fromComplaint(wrongCwd, "the server may not write %s in its working folder, %s, where %s starts it", in.said.Subject, in.Launch.Dir, in.caller())
	if in.heldIn() != "" {
		return f.help("write the full path of a folder that is yours in %s", in.heldIn())
	}
	return in.restsOn(evidence.RuleFolder, f.help("give it a full path for that, if its instructions name a setting, or make it start in a folder that is yours"))
}

func missingFile(in *inquiry) *Finding {
	if !in.failedOn(complaint.NoFile) {
		return nil
	}
	checked := in.checked()
	path, file := checked.Subject, checked.File
	f := in.fromComplaint(fileMissing, "the server needs %s%s, which does not exist", path, in.setIn())
	switch owner := complaint.PackageOf(path); {
	case path == "" && in.Trace.Error != nil:
		return nil
	case path == "" || file != nil && file.Exists && !in.said.Says(complaint.Database):
		return in.advise(f.reworded(in.saying("the server lacks a file")), "put it where the server's instructions say")
	case in.run.Role == launchers.RunsContainer:
		return f.reworded("the server needs " + path + ", which is not in its container").help("mount it with docker's -v option, and give the server the path inside the container")
	case file != nil && file.Exists:
		return in.unusableFinding()
	case in.followsFolder() && (in.said.Says(complaint.MakesFolder) || file != nil && !file.Writable && in.said.Says(complaint.Database)):
		return in.writesInFolder()
	case in.followsFolder():
		f.Message = fmt.Sprintf("the server looks for %s in %s, where %s starts it, and there is none", in.said.Subject, in.Launch.Dir, in.caller())
		return in.advise(f, "give its full path in %s, or make the server start in the folder that holds it", in.whereSet())
	case strings.Contains(path, "/~/") || strings.Contains(path, `\~\`):
		return f.help("neither the client nor the server expands ~, so write the full path in %s", in.whereSet())
	case owner != "" && in.heldIn() == "" && in.said.Advice == "" && in.said.Command == "" && !aboutUser.Matches(base(path)):
		f = in.fromComplaint(packageBroken, "the installed copy of %s lacks its file %s", owner, path).help("install it again; if that does not help, tell its author and pin an earlier version")
		if in.run.Tarball() != "" {
			f.help(`list it under "files" in package.json, then pack it again`)
		}
		f.Certainty = suspected
		return f
	}
	if file != nil && file.Nearest != "" {
		f.with("exists", file.Nearest)
	}
	return in.advise(f, "create it, or put the right path in %s", in.whereSet())
}

// aboutUser is the name of a file that users supply, even when a server looks for it in its own folder.
const aboutUser pattern = `(?i)^\.env|key|cred|token|secret|auth|config|setting`

func forbiddenFile(in *inquiry) *Finding {
	if !in.failedOn(complaint.Forbidden, complaint.ReadOnly) {
		return nil
	}
	checked := in.checked()
	path, file := checked.Subject, cmp.Or(checked.File, &evidence.File{})
	f := in.fromComplaint(fileForbidden, "the server is denied permission to use %s%s", path, in.setIn())
	switch {
	case path == "" && in.Trace.Error != nil:
		return nil
	case path == "":
		return in.advise(f.reworded(in.saying("the server is denied permission")), "check the permissions of the files that it uses")
	case in.followsFolder() && !file.Exists:
		return in.writesInFolder()
	case in.said.Is(complaint.ReadOnly):
		return f.reworded("the server cannot write "+path+in.setIn()+", which is read-only").help("put a place that you can write to in %s", in.whereSet())
	case in.run.Role == launchers.RunsContainer:
		return f.help("run the container as your own user, with docker's --user option, or open the mounted folder to its user")
	case file.Exists && !file.IsDir && in.said.Says(complaint.StartsProgram):
		return in.fromComplaint(commandNotExecutable, "the server runs %s, which lacks the permission to be run", path).help("run: `%s`", in.quote("chmod", "+x", path))
	case in.OS == "darwin" && in.said.Says(complaint.NotPermitted):
		return f.help("allow %s to use that folder, in System Settings under Privacy & Security", in.caller())
	case !file.Exists && file.Nearest != "":
		f.Message = fmt.Sprintf("the server is denied permission to create %s%s, because you may not write in %s", path, in.setIn(), file.Nearest)
		return in.advise(f, "put a folder that is yours in %s", in.whereSet())
	}
	return in.advise(f, "give your user the permission for %s, or put another path in %s", path, in.whereSet())
}

func lockedFile(in *inquiry) *Finding {
	checked := in.checked()
	if !in.failedOn(complaint.Locked) || in.Trace.Error != nil && checked.Subject == "" && checked.Holder == nil {
		return nil
	}
	what := cmp.Or(checked.Subject, "its data") + in.setIn()
	if holder := checked.Holder; holder != nil {
		return in.fromComplaint(fileLocked, "the server cannot lock %s, because %s (pid %d) has it open", what, holder.Name, holder.PID).
			with("holder", processNames([]evidence.Process{*holder})...).help("quit that program, or give the server data of its own")
	}
	secondTry(in) // whoever held it may have gone
	f := in.fromComplaint(fileLocked, "%s", in.saying("the server finds "+what+" locked by another program"))
	if staleable.Matches(base(checked.Subject)) && checked.File != nil && checked.File.Exists {
		return in.advise(f, "quit any other copy of the server; if none is running, the lock is stale, so delete %s", checked.Subject)
	}
	return in.advise(f, "quit whatever else uses it, such as another copy of the server; if nothing does, look for a stale lock file")
}

// staleable is the name of a file whose mere presence is a lock.
const staleable pattern = `(?i)lock|\.pid$`

func unusableFile(in *inquiry) *Finding {
	if !in.failedOn(complaint.WrongType, complaint.Unparsable) {
		return nil
	}
	return in.unusableFinding()
}

func (in *inquiry) unusableFinding() *Finding {
	checked := in.checked()
	path, file := checked.Subject, cmp.Or(checked.File, &evidence.File{})
	f := in.fromComplaint(fileUnusable, "%s", in.saying("the server cannot read "+path+in.setIn()))
	switch {
	case path == "" && in.heldIn() != "":
		return in.fromComplaint(settingInvalid, "%s is not valid JSON", in.heldIn()).help("correct it; within the entry, each of its quotes needs a backslash")
	case path == "" && in.Trace.Error == nil && !in.said.Says(complaint.AboutJSON):
		return in.advise(f.reworded(in.saying("the server's settings or data are damaged, or were written by another version")), "correct that file, or rename it if the server can make a new one")
	case path == "", in.said.Is(complaint.Unparsable) && checked.File != nil && !file.Exists:
		return nil // what it could not parse may as well be a message or a service's answer
	case file.IsDir:
		return f.reworded(path+in.setIn()+" is a folder (a directory), where the server needs a file").help("put the path of a file in %s", in.whereSet())
	case in.said.Is(complaint.WrongType):
		return f.reworded(cmp.Or(file.Nearest, path)+in.setIn()+" is a file, where the server needs a folder (a directory)").help("move that file away, or put the path of a folder in %s", in.whereSet())
	case file.Flaw != "":
		f.Message = fmt.Sprintf("the server cannot read %s%s, which %s", path, in.setIn(), file.Flaw)
	}
	return in.advise(f, "correct that file, or rename it if the server can make a new one")
}
