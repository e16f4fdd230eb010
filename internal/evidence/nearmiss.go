package evidence

// NearMiss is a path or program of an entry that names nothing, with the one thing on disk that it resembles.
type NearMiss struct {
	Place Place `json:"place" redact:"-"`
	// Word is the index among the launcher's words at which Path ends a word. Width counts the words that Found replaces.
	Word     int    `json:"word,omitempty"`
	Width    int    `json:"width,omitempty"`
	Variable string `json:"variable,omitempty"`
	Path     string `json:"path"`
	Found    string `json:"found"`
	// Respelt means that Found is the same path, spelt properly, and not one that only resembles it.
	Respelt bool `json:"respelt,omitempty"`
}

// Place is a part of an entry.
type Place string

const (
	InWords Place = "words"
	InEnv   Place = "env"
	InCwd   Place = "cwd"
)
