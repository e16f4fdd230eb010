package mistakes

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Near reports whether one name is a slip for another: the same but for case, accents, separators and one letter.
// Names with other digits or another short label are never near, since db1 and db2 are two things, as are shop-us and shop-uk.
func Near(typed, name string) bool {
	const shortest = 5 // in a shorter name, another letter makes another word
	a, b := skeleton(typed), skeleton(name)
	return typed != name && len(a) > 0 && digits(typed) == digits(name) && !otherLabel(typed, name) && oneSlip(a, b) && (max(len(a), len(b)) >= shortest || sameLetters(a, b))
}

// otherWord reports whether one letter stands in the place of another, as in API_KEY and APP_KEY. Those are two things.
func otherWord(typed, name string) bool {
	a, b := skeleton(typed), skeleton(name)
	return len(a) == len(b) && !sameLetters(a, b)
}

// Nearest is the only name that is near, or "".
func Nearest(typed string, names []string) string {
	near := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !Near(typed, name) })
	slices.Sort(near)
	if near = slices.Compact(near); len(near) != 1 {
		return ""
	}
	return near[0]
}

func skeleton(name string) []rune {
	return slices.DeleteFunc([]rune(strings.ToLower(norm.NFD.String(name))), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func otherLabel(typed, name string) bool {
	const longest = 2
	words := func(name string) []string {
		return strings.FieldsFunc(strings.ToLower(strings.TrimSuffix(name, path.Ext(name))), func(r rune) bool { return strings.ContainsRune("-_ .", r) })
	}
	a, b := words(typed), words(name)
	for i := range min(len(a), len(b)) {
		if len(a) == len(b) && a[i] != b[i] && max(len(a[i]), len(b[i])) <= longest {
			return true
		}
	}
	return false
}

func digits(name string) string {
	return string(slices.DeleteFunc([]rune(name), func(r rune) bool { return !unicode.IsDigit(r) }))
}

func sameLetters(a, b []rune) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// oneSlip reports whether at most one letter added, dropped, changed or swapped with the next turns a into b.
func oneSlip(a, b []rune) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && sameLetters(a, b)
}
