package causes

import (
	"slices"

	"mcp-doctor/internal/redact"
)

// allowForUnknown keeps the blame off a server that was started without a variable, which only the recording hides.
func (in *inquiry) allowForUnknown(f *Finding) {
	// A client passes on dozens of ordinary variables, so those are blamed only if the server worked with them, or its error names one.
	unknown := slices.DeleteFunc(slices.Clone(in.Launch.Unknown), func(name string) bool {
		return !in.Launch.Answered && !redact.SecretName(name) && !in.mentions(name)
	})
	if len(unknown) == 0 || !in.mayDependOnSurroundings() || f.Code == alreadyRunning {
		return
	}
	if f.Code != envMissing && f.Code != crashed && f.Code != initializeRejected && f.Code != noReply {
		f.with("note", "the recorded launch also had "+some(unknown, 6)+"; masked values are not guessed, so this one went without")
		return
	}
	f.Code, f.Certainty, f.remedy, f.next = envMissing, suspected, nil, nil
	f.unchecked().by(user).reworded("the server could not be checked without " + some(unknown, 4) + ", which " + in.caller() + " did pass on, but the recording masks its value").
		help("run `mcp-doctor analyze` to see how the server fared with the real value")
}
