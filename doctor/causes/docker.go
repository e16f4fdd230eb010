package causes

import (
	"cmp"
	"strings"

	"mcp-doctor/fixes"
	"mcp-doctor/internal/complaint"
	"mcp-doctor/internal/launchers"
)

// withoutSwitch removes one letter from a cluster such as -it, or the whole option, and sees to it that -i is there.
func (in *inquiry) withoutSwitch(short byte, long string) (fix fixes.Fix, present bool) {
	option, present := in.run.Switch(short, long)
	if !present || in.run.Role != launchers.RunsContainer {
		return fix, false
	}
	var rest []string
	if cluster := strings.ReplaceAll(option.Name, string(short), ""); option.Name != long && cluster != "-" {
		rest = []string{cluster}
	}
	title := "remove -" + string(short) + " from docker's options"
	if _, interactive := in.run.Switch('i', "--interactive"); !interactive {
		rest, title = append(rest, "-i"), title+", and add -i"
	}
	return fixes.ReplaceWords(in.Case, fixes.TransportOption, "without:"+long, title, option.At, 1, rest...), true
}

func dockerTerminal(in *inquiry) *Finding {
	fix, present := in.withoutSwitch('t', "--tty")
	if !present {
		return nil
	}
	f := in.withStderr(dockerTTY.finding(suspected, "docker is told to use a terminal, which a client does not have")).help("%s", fix.Title)
	if in.said.Is(complaint.NoTerminal) {
		f.Certainty = observed
	}
	if !in.prove(f, fix).Helped() && in.said.Is(complaint.NoEngine) {
		return nil
	}
	return f
}

func dockerDown(in *inquiry) *Finding {
	if in.run.Role != launchers.RunsContainer || !in.diedAtStart() {
		return nil
	}
	if in.said.Is(complaint.NoEngine) {
		return cmp.Or(in.neededVariable(), in.engineFinding()) // such as DOCKER_HOST
	}
	if in.said.Is(complaint.NameTaken) {
		return in.fromComplaint(dockerUnavailable, "another container already has the name %s", in.said.Subject).
			help("remove --name from the entry, since clients may start a server twice")
	}
	if in.Trace.Exit.Code != 125 || in.said.Is(complaint.NoPackage, complaint.OtherMachine) || in.Facts.Port != nil {
		return nil
	}
	return in.withStderr(dockerUnavailable.finding(observed, "%s", in.saying("docker refused to start the container"))).help("do what docker's message says")
}

func (in *inquiry) engineFinding() *Finding {
	f := in.fromComplaint(dockerUnavailable, "docker cannot reach its engine")
	switch {
	case in.said.Says(complaint.Permission):
		return f.help("have your user added to the docker group, then log out and in again")
	case in.OS == "linux":
		return f.help("start Docker Desktop, or the service with: `sudo systemctl start docker`")
	}
	return f.help("start Docker Desktop, and wait until it says that it is running")
}

func dockerWithoutStdin(in *inquiry) *Finding {
	if in.run.Role != launchers.RunsContainer || in.couldNotInstall() || in.Facts.Port != nil {
		return nil
	}
	f := dockerNoStdin.finding(observed, "docker is not given -i, so the server never hears the client")
	fix := fixes.AddOption(in.Case, fixes.TransportOption, "-i")
	_, interactive := in.run.Switch('i', "--interactive")
	if attach, detached := in.withoutSwitch('d', "--detach"); detached {
		f.Message, fix = "docker is given -d, so the container runs without the client", attach
		f.with("note", "each launch with -d leaves a container behind; docker ps shows them")
	} else if interactive {
		return nil
	}
	in.prove(f.help("%s", fix.Title), fix)
	return f
}
