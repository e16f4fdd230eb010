package probes

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/pelletier/go-toml/v2"

	"mcp-doctor/internal/evidence"
	"mcp-doctor/internal/launchers"
)

const (
	historyWait = 5 * time.Second
	// maxHistory is above the listing of nearly every package.
	maxHistory = 64 << 20
)

// history is when each version of a package was published. The time is zero where the registry does not say.
type history map[string]time.Time

// addHistory asks the launcher's own registry when the server was released, and which version of each suspect was
// the newest then. It sends no credentials, so a private registry tells it nothing.
func addHistory(s subject, install *evidence.Install, installed string) {
	at := strings.LastIndexByte(installed, '@')
	if at <= 0 {
		return
	}
	released := historyOf(s, installed[:at])[installed[at+1:]]
	if released.IsZero() {
		return
	}
	// The launchers take a date as "before", and a server's own parts are published within minutes of each other.
	released = released.Add(time.Hour)
	install.Released = released.UTC().Format(time.RFC3339)
	var work sync.WaitGroup
	for i, suspect := range install.Suspects {
		work.Go(func() { install.Suspects[i].AtRelease = historyOf(s, suspect.Name).newestAt(released, suspect.Version) })
	}
	work.Wait()
}

// newestAt leaves out what is above the installed version, which the server's own bounds must have ruled out.
func (h history) newestAt(moment time.Time, installed string) string {
	limit, _ := semver.NewVersion(installed)
	var newest *semver.Version
	for text, published := range h {
		version, err := semver.NewVersion(text)
		if err != nil || version.Prerelease() != "" || published.IsZero() || published.After(moment) || limit != nil && version.GreaterThan(limit) {
			continue
		}
		if newest == nil || version.GreaterThan(newest) {
			newest = version
		}
	}
	if newest == nil {
		return ""
	}
	return newest.Original()
}

// listing is a package as npm's registry and Python's simple index give it.
type listing struct {
	Time     map[string]json.RawMessage
	Versions json.RawMessage
	Files    []struct {
		Filename string
		Uploaded time.Time `json:"upload-time"`
		// Yanked is true, or the reason.
		Yanked json.RawMessage
	}
}

func historyOf(s subject, name string) history {
	var address *url.URL
	accept := "application/json"
	switch s.Store {
	case launchers.NpxStore, launchers.BunStore:
		if s.npmSetting("offline") == "true" {
			return nil
		}
		address, name = npmRegistry(s), strings.ReplaceAll(name, "/", "%2f")
	case launchers.UvStore:
		address, name, accept = pythonIndex(s), strings.ReplaceAll(wheelName(name), "_", "-")+"/", "application/vnd.pypi.simple.v1+json"
	}
	if address == nil {
		return nil
	}
	request, err := http.NewRequest(http.MethodGet, strings.TrimSuffix(address.String(), "/")+"/"+name, nil)
	if err != nil {
		return nil
	}
	request.Header.Set("Accept", accept)
	response, err := (&http.Client{Transport: registryTransport(s), Timeout: historyWait}).Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var listed listing
	if json.NewDecoder(io.LimitReader(response.Body, maxHistory)).Decode(&listed) != nil {
		return nil
	}
	found := history{}
	var versions map[string]struct{}
	_ = json.Unmarshal(listed.Versions, &versions) // Python's index has a list there
	for version := range versions {
		var published time.Time
		_ = json.Unmarshal(listed.Time[version], &published)
		found[version] = published
	}
	for _, file := range listed.Files {
		isYanked := len(file.Yanked) > 0 && string(file.Yanked) != "false"
		if parts := strings.Split(file.Filename, "-"); strings.HasSuffix(file.Filename, ".whl") && len(parts) > 1 && !isYanked {
			found[parts[1]] = file.Uploaded
		}
	}
	return found
}

// before lists the finished releases below a version, newest first. With "" that is below the newest.
func (h history) before(version string) (earlier []string) {
	var all semver.Collection
	for text := range h {
		if parsed, err := semver.NewVersion(text); err == nil && parsed.Prerelease() == "" {
			all = append(all, parsed)
		}
	}
	slices.SortFunc(all, func(a, b *semver.Version) int { return b.Compare(a) })
	limit, _ := semver.NewVersion(version)
	for _, each := range all {
		if each.LessThan(cmp.Or(limit, all[0])) {
			earlier = append(earlier, each.Original())
		}
	}
	return earlier
}

// Releases asks the launcher's registry on which day a version of the server came out, and for those before it.
func Releases(launch evidence.Launch, version string) (day string, earlier []string) {
	s := subjectOf(launch)
	all := historyOf(s, s.Package())
	if !all[version].IsZero() {
		day = all[version].Format(time.DateOnly)
	}
	return day, all.before(version)
}

// uvSettings is the part of a uv.toml that chooses an index.
type uvSettings struct {
	Offline  bool
	NoIndex  bool   `toml:"no-index"`
	IndexURL string `toml:"index-url"`
	Index    []struct{ URL string }
}

// pythonIndex is the first index that uvx would ask. It is nil when uvx would ask none.
func pythonIndex(s subject) *url.URL {
	folder := cmp.Or(s.env.Get("XDG_CONFIG_HOME"), s.env.Get("APPDATA"), s.path("~/.config"))
	option, _ := s.Option("--config-file")
	var settings uvSettings
	for _, path := range []string{"/etc/uv/uv.toml", cmp.Or(option.Value, s.env.Get("UV_CONFIG_FILE"), filepath.Join(folder, "uv", "uv.toml"))} {
		data, _ := os.ReadFile(path)
		_ = toml.Unmarshal(data, &settings) // uv itself reports a damaged file
	}
	if settings.Offline || settings.NoIndex || s.Has("--offline", "--no-index") || s.env.Get("UV_OFFLINE") != "" {
		return nil
	}
	indexes := slices.Concat(s.Values("--index", "--default-index", "--index-url", "-i"), strings.Fields(s.env.Get("UV_INDEX")), []string{s.env.Get("UV_DEFAULT_INDEX"), s.env.Get("UV_INDEX_URL")})
	for _, index := range settings.Index {
		indexes = append(indexes, index.URL)
	}
	address, err := url.Parse(cmp.Or(append(indexes, settings.IndexURL, "https://pypi.org/simple")...))
	if err != nil || address.Host == "" {
		return nil
	}
	address.User = nil
	return address
}
