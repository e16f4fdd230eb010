package platform

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"mcp-doctor/internal/environ"
	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/wincmd"
)

// DesktopPath is the PATH of an app that was started from the desktop, not from a terminal.
func DesktopPath(env environ.Env) []string {
	base := environ.Env{OS: "windows", Vars: os.Environ()}.With(env.Vars...)
	machine := storedVariables(registry.LOCAL_MACHINE, machineVariables)
	if folders := wincmd.DesktopPath(base.Vars, machine, storedVariables(registry.CURRENT_USER, "Environment")); len(folders) > 0 {
		return folders
	}
	return base.Path() // a terminal's PATH starts out as the registry's
}

const machineVariables = `SYSTEM\CurrentControlSet\Control\Session Manager\Environment`

// LoginEnv is the variables that Windows takes from the registry at sign-in. Only PATH has its references expanded.
func LoginEnv(terminal environ.Env, _ time.Duration) []string {
	return slices.Concat(storedVariables(registry.LOCAL_MACHINE, machineVariables), storedVariables(registry.CURRENT_USER, "Environment"),
		storedVariables(registry.CURRENT_USER, "Volatile Environment"), []string{"PATH=" + terminal.JoinPath(DesktopPath(terminal)...)})
}

func storedVariables(root registry.Key, path string) []string {
	key, err := registry.OpenKey(root, path, registry.QUERY_VALUE)
	if err != nil {
		return nil
	}
	defer key.Close()
	names, _ := key.ReadValueNames(0)
	var vars []string
	for _, name := range names {
		if value, _, err := key.GetStringValue(name); err == nil && name != "" {
			vars = append(vars, name+"="+value)
		}
	}
	return vars
}

// StateDir is the system's folder for this user's logs and history.
func StateDir(env environ.Env) string {
	env.OS = "windows"
	if local := env.Get("LOCALAPPDATA"); filepath.IsAbs(local) {
		return local
	}
	if home := env.Home(); home != "" {
		return filepath.Join(home, "AppData", "Local")
	}
	local, _ := windows.KnownFolderPath(windows.FOLDERID_LocalAppData, windows.KF_FLAG_DONT_VERIFY)
	return local
}

// Describe fills in the system's release and whether it is a container.
func Describe(host *evidence.Host) {
	version := windows.RtlGetVersion()
	host.Release = releaseName(version)
	if ntdll().NewProc("wine_get_version").Find() == nil {
		host.Release += ", under Wine"
	}
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Control`, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		_, _, err := key.GetIntegerValue("ContainerType")
		host.Container = err == nil
	}
}

func releaseName(version *windows.OsVersionInfoEx) string {
	const workstation, firstOfWindows11 = 1, 22000
	name := fmt.Sprint(version.MajorVersion)
	switch {
	case version.ProductType != workstation:
		name = "Server"
	case version.MajorVersion == 10 && version.BuildNumber >= firstOfWindows11:
		name = "11" // it calls itself 10
	}
	return fmt.Sprintf("Windows %s, build %d", name, version.BuildNumber)
}
