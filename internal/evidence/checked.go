package evidence

// Checked is what the machine shows about the subject of a server's error.
type Checked struct {
	// Subject is the error's address, or its path made absolute. Where the error names none, it is the one in the entry that fits.
	Subject string `json:"subject,omitempty"`
	// Settings name the entry's variables and arguments that hold the subject, or the value that the error rejects.
	Settings []string `json:"settings,omitempty"`
	File     *File    `json:"file,omitempty"`
	// Holder has the file open, or listens on the loopback port.
	Holder *Process `json:"holder,omitempty"`
	// Given is the only address in the entry of a server that gave no reason.
	Given string `json:"given,omitempty"`
	// Closed means that the server gave no reason, and that the loopback address in its entry refuses connections.
	Closed bool `json:"closed,omitempty"`
	// Reads are the variables that an earlier release found in the server's code.
	Reads []string `json:"reads,omitempty"`
	// Elsewhere is where a program that the server could not start is installed.
	Elsewhere []Location `json:"elsewhere,omitempty"`
	// Version is what the machine has of a library that the error wants in another version.
	Version string `json:"version,omitempty"`
	// ModuleFolder holds a Python module that the server could not import.
	ModuleFolder string `json:"moduleFolder,omitempty"`
	// Shadow is a file of the user's that Python imports in place of the package of the same name.
	Shadow  string   `json:"shadow,omitempty"`
	Install *Install `json:"install,omitempty"`
}

// File is the state of a path.
type File struct {
	Exists bool `json:"exists,omitempty"`
	IsDir  bool `json:"isDir,omitempty"`
	// Nearest is the path itself, or the closest folder above it that exists. Writable is about that.
	Nearest  string `json:"nearest,omitempty"`
	Writable bool   `json:"writable,omitempty"`
	// Flaw says why its content cannot be parsed.
	Flaw string `json:"flaw,omitempty"`
}

// Install is the server's installed code, as far as an error of loading it is concerned.
type Install struct {
	// Folder holds its node_modules, or is its Python environment.
	Folder string `json:"folder,omitempty"`
	// IgnoresScripts means that npm is set not to build what it installs.
	IgnoresScripts bool `json:"ignoresScripts,omitempty"`
	// Released is when the server's version was published, in RFC 3339.
	Released string `json:"released,omitempty" redact:"-"`
	// Suspects are the dependencies that the error involves, the likeliest first.
	Suspects []Dependency `json:"suspects,omitempty"`
}

// Dependency is an installed package that a server uses.
type Dependency struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Floor is the lowest version that the server accepts, and AtRelease the newest that there was at its release.
	Floor     string `json:"floor,omitempty"`
	AtRelease string `json:"atRelease,omitempty"`
}

// Misnamed is a variable of the entry that nothing in the server's package reads, beside a similar one that is read and not set.
type Misnamed struct {
	Given string `json:"given" redact:"-"`
	Read  string `json:"read" redact:"-"`
}
