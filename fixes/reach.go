package fixes

// Reach is how far a fix goes beyond the program that the entry names, on the data that it names, with the options
// that it has. The engine runs a trial unasked only within the first group. The zero value needs a yes.
type Reach string

// These stay within the entry.
const (
	// SameLaunch changes only how the doctor talks to the server or watches it.
	SameLaunch Reach = "same-launch"
	// HarmlessValue is a variable or switch that gives access to nothing, a stand-in value, or an empty scratch folder.
	HarmlessValue Reach = "harmless-value"
	// Respelling is the same thing spelt properly: quotes, split words, letter case, or the full path of the same command.
	Respelling Reach = "respelling"
	// OtherRuntime is another installed runtime, cache or dependency.
	OtherRuntime Reach = "other-runtime"
	// TransportOption chooses how messages travel.
	TransportOption Reach = "transport-option"
	// NamedFolder is a folder that the error points to.
	NamedFolder Reach = "named-folder"
)

// These need a yes to the very change.
const (
	RealSecret  Reach = "real-secret"
	OtherName   Reach = "other-name"
	DropsOption Reach = "drops-option"
	// UsersOwn is a change that the user has asked for, through try.
	UsersOwn Reach = "users-own"
	// ProjectCode is never declared. The engine sees it in the changed launch.
	ProjectCode Reach = "project-code"
)

// Risk says why a trial of this reach needs a yes, worded to follow "it". It is empty if it needs none.
func (r Reach) Risk() string {
	switch r {
	case SameLaunch, HarmlessValue, Respelling, OtherRuntime, TransportOption, NamedFolder:
		return ""
	case RealSecret:
		return "gives the server a real value that its client withholds"
	case OtherName:
		return "uses something that only resembles what the entry names"
	case DropsOption:
		return "leaves out an option, which may be what limits the server"
	case ProjectCode:
		return "uses the project in this terminal's folder, which the entry does not name"
	}
	return "goes beyond what the entry names"
}
