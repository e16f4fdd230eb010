package probes

import (
	"os"
	"slices"
	"strings"

	"mcp-doctor/internal/evidence"
)

// minExample is the shortest key that is looked for in a README, where a shorter one could stand by chance.
const minExample = 6

// readmeExamples names the entry's keys and tokens whose value stands in the server's own README.
// Passwords are left out, since a local database's may really be the one that the README shows.
func readmeExamples(s subject, server evidence.Server, program *evidence.Resolution) []string {
	var keys []setting
	for _, each := range settingsOf(s, server) {
		name := strings.ToUpper(each.name)
		if len(each.value) >= minExample && !strings.ContainsAny(each.value, `/\`) && (strings.HasSuffix(name, "KEY") || strings.HasSuffix(name, "TOKEN")) {
			keys = append(keys, each)
		}
	}
	if keys == nil {
		return nil
	}
	readme := readmeOf(packageOf(s, program))
	return namesOf(keys, func(value string) bool {
		return slices.ContainsFunc([]string{`"` + value + `"`, "`" + value + "`", "=" + value}, func(form string) bool { return strings.Contains(readme, form) })
	})
}

func smallFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxParsed {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
