// Package causes is the catalogue of faults. It judges a recorded case and asks for the experiments that it
// needs, but runs nothing, so a case gets the same verdict on any machine.
package causes

import (
	"slices"
	"strings"
	"sync"

	"mcp-doctor/docs"
)

// Cause is one kind of fault, as `explain` and docs/causes.md describe it.
type Cause struct {
	Code Code `json:"code"`
	// Meaning, Detection and Remedy are sentences for the user.
	Meaning   string `json:"meaning"`
	Detection string `json:"detection"`
	Remedy    string `json:"remedy"`
	// Owner is who can usually mend it.
	Owner Owner `json:"owner"`
}

// Owner is who has to act.
type Owner string

const (
	user   Owner = "user"
	author Owner = "server author"
	client Owner = "client"
	// unknown is for a fault that the evidence does not place.
	unknown Owner = "user or server author"
)

// Area is a group of related causes.
type Area struct {
	Name   string
	Causes []Cause
}

// Catalogue lists every cause, as docs/causes.md describes it.
var Catalogue = sync.OnceValue(func() (areas []Area) {
	plain := strings.NewReplacer("&lt;", "<", "&gt;", ">", `\_`, "_", `\~`, "~", "\r", "")
	for _, section := range strings.Split(plain.Replace(docs.Causes), "\n## ")[1:] {
		entries := strings.Split(section, "\n### ")
		area := Area{Name: strings.TrimSpace(entries[0])}
		for _, entry := range entries[1:] {
			after := func(label string) string {
				_, rest, _ := strings.Cut(entry, label)
				line, _, _ := strings.Cut(rest, "\n")
				return line
			}
			area.Causes = append(area.Causes, Cause{Code: Code(after("")), Meaning: after("\n\n"), Detection: after("**Detected:** "),
				Remedy: after("**What to do:** "), Owner: Owner(after("**Who usually acts:** the "))})
		}
		areas = append(areas, area)
	}
	return areas
})

// Lookup finds a cause by its code.
func Lookup(code Code) (Cause, bool) {
	for _, area := range Catalogue() {
		if i := slices.IndexFunc(area.Causes, func(c Cause) bool { return c.Code == code }); i >= 0 {
			return area.Causes[i], true
		}
	}
	return Cause{}, false
}
