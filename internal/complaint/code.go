package complaint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	inPackage pattern = `.*(?:node_modules|site-packages|dist-packages)[/\\]((?:@[^/\\]+[/\\])?[^/\\]+?)(?:\.py$|[/\\]|$)`
	// nativeFile is in the list of places where a native module was looked for.
	nativeFile pattern = `(?m)^(?:→ )?(\S.*\.node)$`
	running    pattern = `(?i)(?:current(?:ly)?|\bfound:|but found|detected|running|using|you have|got|installed)\D{0,25}?(v?\d+(?:\.\d+)+)`
	// framework is the version of .NET that a program asks for, some lines below its error.
	framework pattern = `Framework: '[\w.]+', version '([^']+)'`
	// firstClassVersion is the version of class files that Java 0 would have had.
	firstClassVersion = 44
)

// PackageOf names the installed package that holds a file, or is empty.
func PackageOf(file string) string { return strings.ReplaceAll(inPackage.Group(file), `\`, "/") }

func (s *statement) withCode(c Complaint) Complaint {
	switch c.Kind {
	case Unbuilt:
		c.Subject = cmp.Or(c.Subject, PackageOf(nativeFile.Group(s.text())))
		for _, file := range s.frames {
			if name := PackageOf(file); name != "bindings" && name != "node-gyp-build" {
				c.Subject = cmp.Or(c.Subject, name)
			}
		}
	case Moved:
		c.Module = cmp.Or(PackageOf(c.Module), c.Module)
	case WrongVersion:
		if !strings.ContainsAny(c.Subject, `/\`) && c.Subject != ".NET" {
			c.Subject = strings.ToLower(c.Subject)
		}
		c.Subject = cmp.Or(map[string]string{"node.js": "node", "nodejs": "node", "jdk": "java", "jre": "java", "dotnet": ".NET", ".net": ".NET"}[c.Subject], c.Subject)
		c.Needs, c.Has = strings.TrimRight(c.Needs, ",."), cmp.Or(c.Has, running.Group(s.text()))
		if strings.Contains(s.text(), "UnsupportedClassVersion") {
			c.Needs, c.Has = javaRelease(c.Needs), javaRelease(c.Has)
		}
	}
	return c
}

func javaRelease(classVersion string) string {
	number, err := strconv.Atoi(classVersion)
	if err != nil {
		return classVersion
	}
	return strconv.Itoa(number - firstClassVersion)
}

// newSyntax reads a syntax error by the code that it quotes, since an old runtime does not say what it rejects.
func (s *statement) newSyntax(message []line) (Complaint, line) {
	at := slices.IndexFunc(message, func(l line) bool { return strings.HasPrefix(l.text, "SyntaxError") })
	quoted := strings.Join(s.source[max(len(s.source)-2, 0):], "\n")
	for _, syntax := range []struct {
		runtime, versions string
		form              pattern
	}{
		{"python", ">=3.10", `(?m)^(match) .*:$`},
		{"python", ">=3.11", `(?m)^(except\*) `},
		{"python", ">=3.12", `(?m)^(type) \w+(?:\[.*\])? =|^(?:async )?(?:def|class) \w+(\[[^\]]+\])`},
		{"node", ">=24", `(?m)(?:^|[{;] *)(?:await )?(using) \w+ =`},
	} {
		if at >= 0 && syntax.form.Matches(quoted) {
			return Complaint{Kind: NewFeature, Rule: "new-syntax", Basis: Signal, Subject: syntax.form.Group(quoted), Module: syntax.runtime, Needs: syntax.versions}, message[at]
		}
	}
	return Complaint{}, line{}
}
