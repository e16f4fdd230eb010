package doctor

import (
	"io"
	"os"

	"mcp-doctor/internal/clients"
	"mcp-doctor/internal/evidence"
)

// maxLogTail is how much of the end of a client's log is read.
const maxLogTail = 2 << 20

// recordedLaunch gives an entry's environment and folder as its client really set them, if that is known,
// and the last error in the client's log.
func (d *Doctor) recordedLaunch(config *clients.Config, entry clients.Entry) (launch *evidence.Launch, logError string) {
	for _, path := range config.LogPaths(entry.Server) {
		if launch, logError = clients.ReadLog(readTail(path), entry); launch != nil {
			launch.Origin = path
		}
		if launch != nil || logError != "" {
			break
		}
	}
	return launch, logError
}

func readTail(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-maxLogTail, io.SeekEnd) // fails for a shorter file, which is then read whole
	tail, _ := io.ReadAll(io.LimitReader(file, maxLogTail))
	return tail
}
