package causes

import (
	"cmp"
	"fmt"
	"slices"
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
	if cluster := strings.Replace(option.Name, string(short), "", 1); option.Name != long && cluster != "-" {
		rest = []string{cluster}
	}
	title := "remove -" + string(short) + " from docker's options"
	if _, interactive := in.run.Switch('i', "--interactive"); !interactive && in.run.Name != launchers.Compose {
		rest, title = slices.Insert(rest, 0, "-i"), title+", and add -i"
	}
	return fixes.ReplaceWords(in.Case, fixes.TransportOption, "without:"+long, title, option.At, 1, rest...), true
}

func dockerTerminal(in *inquiry) *Finding {
	if _, off := in.run.Switch('T', "--no-TTY"); in.run.Name == launchers.Compose && !off && in.said.Is(complaint.NoTerminal) {
		fix := fixes.AddOption(in.Case, fixes.TransportOption, "-T")
		f := in.withStderr(dockerTTY.finding(observed, "docker compose asks for a terminal, which a client does not have")).help("%s", fix.Title)
		in.prove(f, fix)
		return f
	}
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
	if !in.diedAtStart() {
		return nil
	}
	if f := in.dockerRefusal(); f != nil || in.run.Role != launchers.RunsContainer {
		return f
	}
	if in.said.Is(complaint.NoEngine) && in.stderrLine(engineAnswered) == "" {
		return cmp.Or(in.neededVariable(), in.engineFinding()) // such as DOCKER_HOST
	}
	if in.said.Is(complaint.NameTaken) {
		return in.fromComplaint(dockerUnavailable, "another container already has the name %s", in.said.Subject).
			help("remove --name from the entry, since clients may start a server twice")
	}
	if in.Trace.Exit.Code != 125 && in.stderrLine(engineAnswered) == "" || in.said.Is(complaint.NoPackage, complaint.OtherMachine) || in.Facts.Port != nil {
		return nil
	}
	return in.withStderr(dockerUnavailable.finding(observed, "%s", in.saying("docker refused to start the container"))).help("do what docker's message says")
}

// These are the docker client's own words (29.8), and those of an engine that stores its images in containerd.
const (
	engineAnswered     pattern = `^(?:docker: )?Error response from daemon: (?:[^D]|D[^o])`
	noCredentialHelper pattern = `error getting credentials - err: exec: "([^"]+)": executable file not found`
	noDockerPlugin     pattern = `^docker: (?:unknown command: docker (\w+)|'(\w+)' is not a docker command)`
	containerGone      pattern = `Error response from daemon: (?:No such container|[Cc]ontainer \S+ is not running)`
	imageRefused       pattern = `Error response from daemon: (?:failed to resolve reference .*: not found|error from registry: (?:denied|unauthorized))`
	imageUnreachable   pattern = `Error response from daemon: failed to resolve reference .*(?:dial tcp|timeout|no such host)`
	// clientFailed tells docker's own failure to connect from that of a server inside a container.
	clientFailed pattern = `^docker: |^(?:Error: )?(?:Cannot connect to|failed to connect to the docker API|error during connect|unable to connect to Podman|permission denied while trying|Error response from daemon)`
)

func (in *inquiry) dockerRefusal() *Finding {
	if len(in.run.Words) == 0 || launchers.Program(in.run.Words[0]) != "docker" {
		return nil
	}
	if line := in.stderrLine(noCredentialHelper); line != "" {
		return in.lacksCredentialHelper(line)
	}
	for _, refusal := range []struct {
		wording       pattern
		code          Code
		message, help string
	}{
		{noDockerPlugin, dockerUnavailable, "this docker lacks the command that the entry gives it",
			"check its spelling, and update Docker Desktop; for docker mcp, also switch on the MCP Toolkit in its settings"},
		{containerGone, dockerUnavailable, "the container that the entry names is not running", "start it, or compare its name with: `docker ps --all`"},
		{imageRefused, packageNotFound, "the registry has no such image, or refuses it to you", "check the image's name and tag; for a private one, run: `docker login`"},
		{imageUnreachable, registryUnreachable, "docker cannot reach the image's registry", "check your network, and the proxy in docker's settings"},
	} {
		if line := in.stderrLine(refusal.wording); line != "" {
			return refusal.code.finding(observed, "%s", refusal.message).with("stderr", line).help(refusal.help)
		}
	}
	return nil
}

// lacksCredentialHelper shows at the first pull. Docker Desktop keeps that program beside docker.
func (in *inquiry) lacksCredentialHelper(line string) *Finding {
	name := noCredentialHelper.Regexp().FindStringSubmatch(line)[1]
	f := commandNotOnClientPath.finding(observed, "docker runs %s, which is not on the PATH that %s gives it", name, in.caller()).with("stderr", line).
		help("add the folder of %s to PATH in the entry's env; if it is no longer installed, remove credsStore from ~/.docker/config.json", name)
	var folders []string
	if docker := in.program(); docker != nil && docker.Path != "" {
		folders = append(folders, folderOf(docker.Path))
	}
	for _, location := range in.checked().Elsewhere {
		folders = append(folders, folderOf(location.Path))
	}
	for i, folder := range folders {
		if !slices.Contains(in.env.Path(), folder) && in.prove(f, guess(fixes.ExtendPath(in.Case, fmt.Sprint("credential-path:", i), nil, []string{folder}))).Helped() {
			break
		}
	}
	return f
}

func (in *inquiry) engineFinding() *Finding {
	f := in.fromComplaint(dockerUnavailable, "docker cannot reach its engine")
	inContainer := in.run.Role == launchers.RunsContainer
	switch {
	case inContainer && in.stderrLine(clientFailed) == "" && in.exited() && in.Trace.Exit.Code != 125:
		f.Certainty = suspected
		return f.reworded("the server cannot reach docker's engine from inside its container").
			help("if you trust it with all your containers, add -v /var/run/docker.sock:/var/run/docker.sock before the image's name")
	case inContainer && launchers.Program(in.run.Words[0]) == "podman":
		return f.reworded("podman cannot reach its engine").help("start it with: `podman machine start`")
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
	interactive = interactive || in.run.Name == launchers.Compose
	if attach, detached := in.withoutSwitch('d', "--detach"); detached {
		f.Message, fix = "docker is given -d, so the container runs without the client", attach
		f.with("note", "each launch with -d leaves a container behind; docker ps shows them")
	} else if interactive {
		return nil
	}
	in.prove(f.help("%s", fix.Title), fix)
	return f
}
