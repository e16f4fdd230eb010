package platform

import "path/filepath"

// Absolute places a path that no shell has read: a leading ~ stands for home, and a relative path starts in dir.
func Absolute(path, dir, home string) string {
	switch start := path[:min(len(path), 2)]; {
	case start == "~" || start == "~/" || start == `~\`:
		return filepath.Join(home, path[min(len(path), 2):])
	case filepath.IsAbs(path):
		return path
	}
	return filepath.Join(dir, path)
}
