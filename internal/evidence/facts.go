package evidence

// Facts are what the probes found. A nil pointer means "not checked", which differs from "no".
type Facts struct {
	Command *Resolution `json:"command,omitempty"`
	// Inner is the launcher inside a wrapper such as sh -c or env.
	Inner      *Resolution `json:"inner,omitempty"`
	DirMissing bool        `json:"dirMissing,omitempty"`
	// Runtimes are those that the server would find. Others are installed, but not first on its PATH.
	Runtimes []Runtime    `json:"runtimes,omitempty"`
	Others   []Runtime    `json:"otherRuntimes,omitempty"`
	Needs    *Requirement `json:"needs,omitempty"`
	Stdio    *StdioFacts  `json:"stdio,omitempty"`
	Cache    *Cache       `json:"cache,omitempty"`
	Registry *Registry    `json:"registry,omitempty"`
	// Packaging is gathered for a package of npx's that fails, or that comes from a tarball.
	Packaging *Packaging `json:"packaging,omitempty"`

	// Paths are the arguments that name a file or folder which is not there.
	Paths      []MissingPath `json:"missingPaths,omitempty"`
	NearMisses []NearMiss    `json:"nearMisses,omitempty"`
	// Folders are where else the server might expect to be started.
	Folders []string `json:"folders,omitempty"`
	// Leads are the reasons to try one of them.
	Leads []Lead `json:"leads,omitempty"`
	// CRLFScript is the shell script that the entry runs, if it has Windows line ends.
	CRLFScript string `json:"crlfScript,omitempty"`
	// FailedScript is from the log of npm.
	FailedScript *InstallScript `json:"failedScript,omitempty"`
	// MainCheck is the real path of a Node script that compares its own address with the path that it was started by.
	MainCheck string `json:"mainCheck,omitempty"`
	// Project is the package.json or pyproject.toml that the launcher finds from its folder.
	Project string `json:"project,omitempty"`
	// Withheld are the terminal's variables that the launch lacks.
	Withheld []Withheld `json:"withheld,omitempty"`
	// TerminalPath is the folders of the terminal's PATH that the launch lacks.
	TerminalPath []string `json:"terminalPath,omitempty"`
	// Placeholders name the variables and arguments that still hold an example value.
	Placeholders []string `json:"placeholders,omitempty"`
	// Blank names the entry's variables that are empty.
	Blank []string `json:"blank,omitempty"`

	Checked  *Checked  `json:"checked,omitempty"`
	Misnamed *Misnamed `json:"misnamed,omitempty"`
	Port     *Port     `json:"port,omitempty"`
	// Copies are those of this server that were running before the doctor started it.
	Copies []Copy `json:"copies,omitempty"`
	// Leftovers are copies of this server whose parent has gone.
	Leftovers []Process `json:"leftovers,omitempty"`
	// LogError is the last error in the client's own log for this server.
	LogError string   `json:"logError,omitempty"`
	Bridged  *Bridged `json:"bridged,omitempty"`
}

// Resolution is a command looked up as the client would.
type Resolution struct {
	Name  string `json:"name"`
	Path  string `json:"path,omitempty"`
	Fault Fault  `json:"fault,omitempty"`
	// BuiltFor is the system and processor of a binary in the wrong format.
	BuiltFor    string `json:"builtFor,omitempty" redact:"-"`
	Quarantined bool   `json:"quarantined,omitempty"`
	// Interpreters follow the #! lines, and a binary's loader if that is missing. The last has no path when it is missing.
	Interpreters []Interpreter `json:"interpreters,omitempty"`
	// Words is the name taken as a whole command line, when its first word is a program.
	Words []string `json:"words,omitempty" redact:"args"`
	// Elsewhere is where the missing command or interpreter is installed, best first.
	Elsewhere []Location `json:"elsewhere,omitempty"`
}

// Fault is why a command cannot run.
type Fault string

const (
	NotFound      Fault = "not-found"
	NotExecutable Fault = "not-executable"
	IsFolder      Fault = "is-folder"
	NoInterpreter Fault = "no-interpreter"
	CRLF          Fault = "crlf"
	NoShebang     Fault = "no-shebang"
	HiddenShebang Fault = "hidden-shebang" // behind a byte order mark
	Damaged       Fault = "damaged"        // a binary that is cut short or malformed
	WrongFormat   Fault = "wrong-format"   // a binary for another system or processor
)

// Interpreter is a program named by a #! line.
type Interpreter struct {
	Name string `json:"name"`
	Path string `json:"path,omitempty"`
}

// Location is a lasting place where a program is installed.
type Location struct {
	Path string `json:"path"`
	// Via is "your terminal's PATH" or the name of a version manager.
	Via string `json:"via" redact:"-"`
	// RuntimeDir must come first on PATH for the program to find its own interpreter.
	RuntimeDir string `json:"runtimeDir,omitempty"`
}

// Runtime is one installed runtime or launcher. Path is empty when the server would not find it.
type Runtime struct {
	Name    string `json:"name" redact:"-"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`
	// Error is why it gave no version.
	Error string `json:"error,omitempty"`
}

// Requirement is the runtime version that a server asks for.
type Requirement struct {
	Runtime string `json:"runtime" redact:"-"`
	Range   string `json:"range"`
	Source  string `json:"source"`
}

// StdioFacts is what the command line says about buffering.
type StdioFacts struct {
	// Runtime is empty when it is not known.
	Runtime string `json:"runtime,omitempty" redact:"-"`
	// Buffers means that the runtime holds back output to a pipe unless the server flushes.
	Buffers bool     `json:"buffers"`
	Flags   []string `json:"flags,omitempty"`
}

// Cache is the launcher's installed copy of the server.
type Cache struct {
	// Launcher is "npx", "uv" or "bun".
	Launcher string `json:"launcher" redact:"-"`
	Root     string `json:"root,omitempty"`
	// Folder is empty when the server is not installed there.
	Folder string `json:"folder,omitempty"`
	// Package is the installed name and version.
	Package string `json:"package,omitempty"`
	// Skipped says why some or all files were not compared.
	Skipped string   `json:"skipped,omitempty"`
	Files   int      `json:"files"`
	Damage  []Damage `json:"damage,omitempty"`
	// Damaged counts all damage; the list above is bounded.
	Damaged int `json:"damaged,omitempty"`
	// Scripted counts differences that install scripts may have made.
	Scripted int `json:"scripted,omitempty"`
	// Linked are cache folders that share the damaged files through hard links.
	Linked     []string `json:"linked,omitempty"`
	StaleLock  string   `json:"staleLock,omitempty"`
	Unwritable string   `json:"unwritable,omitempty"`
	// Entry is the program file that the launcher runs.
	Entry string `json:"entry,omitempty"`
}

// Damage is one file that differs from what was published.
type Damage struct {
	Package string `json:"package,omitempty"`
	File    string `json:"file"`
	Kind    Harm   `json:"kind"`
}

// Harm is the way in which a file is damaged.
type Harm string

const (
	Missing    Harm = "missing"
	Truncated  Harm = "truncated"
	Altered    Harm = "altered"
	Unrunnable Harm = "not-executable"
	Leftover   Harm = "leftover"
)

// Registry is the result of asking the launcher's registry for a sign of life.
type Registry struct {
	URL   string `json:"url"`
	Error string `json:"error,omitempty"`
}

// MissingPath is an argument that names nothing from the launch's folder.
type MissingPath struct {
	// Word is its index among the launcher's words.
	Word int    `json:"word"`
	Path string `json:"path"`
	// Found is what it names from another folder, or once a leading ~ is expanded. From is that folder.
	Found string `json:"found,omitempty"`
	From  string `json:"from,omitempty"`
}

// Withheld is a variable that the terminal has. Value is kept only when it is safe to write into a config.
type Withheld struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
	// StandIn means that a trial gets a made-up value for it. Steers means that a runtime or launcher reads it.
	StandIn bool `json:"standIn,omitempty"`
	Steers  bool `json:"steers,omitempty"`
	// Relocates means that it moves every program's data, and Locates that it may say where this server's is.
	Relocates bool `json:"relocates,omitempty"`
	Locates   bool `json:"locates,omitempty"`
}

// Lead is a file that the server may be looking for, and that lies in the folder with this index.
type Lead struct {
	Folder int    `json:"folder"`
	File   string `json:"file"`
}

// Copy is a running copy of the server. Its Role names the client that started it.
type Copy struct {
	Process
	// Locks are the locked files, pid files and sockets that it holds, and Files the others that it has open.
	Locks []string `json:"locks,omitempty"`
	Files []string `json:"files,omitempty"`
	Ports []int    `json:"ports,omitempty"`
}

// Port is a port that the server could not take.
type Port struct {
	Number int `json:"number"`
	// Error is the line of stderr that says so.
	Error  string   `json:"error,omitempty"`
	Holder *Process `json:"holder,omitempty"`
	// SameServer means that the holder is another copy of this server.
	SameServer bool `json:"sameServer,omitempty"`
}

// Host is the machine that the doctor ran on.
type Host struct {
	OS        string    `json:"os" redact:"-"`
	Arch      string    `json:"arch" redact:"-"`
	Release   string    `json:"release,omitempty"`
	Container bool      `json:"container,omitempty"`
	WSL       bool      `json:"wsl,omitempty"`
	Parents   []Process `json:"parents,omitempty"`
}

// StorePlaceholder is the Runtime.Error of the python.exe that Windows ships in place of Python.
const StorePlaceholder = "it is the Microsoft Store's placeholder, not Python"

// ApplePlaceholder is that of the python3 that macOS ships.
const ApplePlaceholder = "it is a placeholder until Apple's command line tools are installed"

// AsideMark is in the name of every folder that a fix has set aside.
const AsideMark = ".mcp-doctor-"
