package doctor

import (
	"os"
	"reflect"
	"slices"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
	"mcp-doctor/internal/lazy"
	"mcp-doctor/platform"
)

// host is the client that has started the doctor as a server. own is the launch that its entry for the doctor comes to.
type host struct {
	client *clients.Client
	own    evidence.Launch
	// added are the variables that this entry sets, which the client's other servers do not get.
	added []string
}

// HostedBy says that a client, which may be nil for an unknown one, has started the doctor. Its servers then get the doctor's
// own variables and folder in place of the modelled ones. Entries that run the doctor itself are skipped.
func (d *Doctor) HostedBy(client *clients.Client, configs []*clients.Config) {
	if client != nil {
		d.host = &host{client: client}
	}
	for _, config := range configs {
		for i, entry := range config.Entries {
			if !servesDoctor(entry.Launch.Argv) {
				continue
			}
			config.Entries[i].Server.Skip = "it is mcp-doctor itself"
			if client != nil && config.Client.Client == client.Client {
				d.host.own, d.host.added = entry.Launch, append(d.host.added, ownVariables(config, entry, d.machine())...)
			}
		}
		const canary = "MCP_DOCTOR_TOKEN=x"
		if machine := d.machine(); client == nil || !slices.Contains(inherited(client, with(machine, canary)), canary) {
			d.sealReferences(config)
		}
	}
}

func servesDoctor(argv []string) bool {
	run := launchers.Parse(argv)
	self, _ := os.Executable()
	return slices.Contains(run.Words, "serve") && (launchers.Program(run.Words[0]) == "mcp-doctor" || run.Package() == "mcp-doctor" || platform.SameFile(run.Words[0], self))
}

func with(machine clients.Machine, pairs ...string) clients.Machine {
	machine.Env = machine.Env.With(pairs...)
	return machine
}

// inherited is what the model gives every server of a client.
func inherited(client *clients.Client, machine clients.Machine) []string {
	bare, err := clients.Single(client, "bare", clients.Edit{Argv: []string{"bare"}}, machine)
	if err != nil || len(bare.Entries) == 0 {
		return nil
	}
	return bare.Entries[0].Launch.Env
}

// ownVariables are those of a launch that its entry has brought.
func ownVariables(config *clients.Config, entry clients.Entry, machine clients.Machine) []string {
	env := environOf(entry.Launch)
	return env.Only(slices.Concat(ownNames(entry), namesOf(missingFrom(inherited(config.Client, machine), env.Vars)))...).Vars
}

func namesOf(pairs []string) (names []string) {
	for _, pair := range pairs {
		name, _ := environ.Split(pair)
		names = append(names, name)
	}
	return names
}

// hostedLaunch is nil for an entry that the doctor's client does not start.
func (d *Doctor) hostedLaunch(config *clients.Config, entry clients.Entry) *evidence.Launch {
	if d.host == nil || config.Client.Client != d.host.client.Client || entry.Launch.Transport != evidence.Stdio {
		return nil
	}
	launch := entry.Launch
	launch.Source, launch.Origin = evidence.Recorded, "the way that this client started mcp-doctor serve"
	env := d.options.Env.Without(namesOf(d.host.added)...)
	if !env.Has("PATH") {
		env = env.With(environOf(launch).Only("PATH").Vars...)
	}
	launch.Env = env.With(ownVariables(config, entry, d.machine())...).Vars
	if launch.Dir == d.host.own.Dir && entry.Server.Cwd == "" {
		launch.Dir = d.options.Dir
	}
	return &launch
}

const identifier lazy.Pattern = `\b[A-Za-z_]\w*`

// sealReferences skips the entries that take a variable from their client's own environment. The doctor's client has
// passed on only some of those, so one that is missing here proves nothing.
func (d *Doctor) sealReferences(config *clients.Config) {
	for i, entry := range config.Entries {
		isUnresolved := slices.ContainsFunc(entry.Server.Problems, func(p evidence.Problem) bool { return p.Code == evidence.VariableUnresolved && p.Repair == "" })
		if entry.Server.Skip != "" || !isUnresolved && clients.PassList(entry.Server.Rules) == "" {
			continue
		}
		fuller := d.machine()
		for _, name := range identifier.Regexp().FindAllString(entry.Server.Written, -1) {
			if !fuller.Env.Has(name) {
				fuller = with(fuller, name+"=x")
			}
		}
		reread, err := clients.Load(config.Source, config.Data, fuller)
		if err != nil {
			continue
		}
		given := func(e clients.Entry, machine clients.Machine) [][]string {
			return [][]string{e.Launch.Argv, e.Launch.Headers, {e.Launch.URL}, ownVariables(config, e, machine)}
		}
		if other, ok := reread.Find(entry.Server.Key); ok && !reflect.DeepEqual(given(entry, d.machine()), given(other, fuller)) {
			config.Entries[i].Server.Sealed, config.Entries[i].Server.Problems = true, nil
			config.Entries[i].Server.Skip = "it takes a variable from its client's environment, which is not passed on to mcp-doctor serve; run mcp-doctor in a terminal"
		}
	}
}
