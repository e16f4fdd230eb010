package main

import (
	"runtime/debug"
	"strings"
)

// version is set by the release build.
var version string

// release falls back on what the Go toolchain stamped into the binary.
func release() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "devel"
}
