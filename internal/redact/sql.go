package redact

import (
	"slices"
	"strings"

	"mcp-doctor/internal/lazy"
)

const (
	// sqlLiteral has the value as its group, whichever way it is quoted. Within JSON, a double quote has a backslash.
	sqlLiteral lazy.Pattern = `(?:[ENU]?'((?:[^'\n]|'')+)'|\\?"([^"\\\n]+)\\?"|\$\$([^$\n]+)\$\$)`
	// sqlPassword is a clause that sets one, in PostgreSQL, MySQL, Oracle, SQL Server, SQLite and their like.
	sqlPassword lazy.Pattern = `(?i)^(?:password(?: for \S+ ?=| ?\()? *(?:password ?\()?|identified(?: (?:with|via) \w+)? (?:by|as|using)(?: password| values)? *|secret +)` + sqlLiteral +
		`|^identified by ([\w$#]+)`
	// sqlContext keeps prose, such as: the password 'x' is too short, from passing for such a clause.
	sqlContext lazy.Pattern = `(?i)\b(?:create|alter|set|grant|select|update|insert|backup|restore|open|change)\b`
	sqlInsert  lazy.Pattern = `(?is)^insert into [^(]{1,200}\(([^()]+)\)\s*values\s*`
	sqlValue   lazy.Pattern = `^[\s(,]*(?:\w+\()?(?:` + sqlLiteral + `|[^,()']*)(?:[^,()]*\)??)?\s*[,)]`
	// maxStatement is how far around its keyword a clause is read.
	maxStatement = 4 << 10
)

// sql finds the passwords of the clause that starts at i.
func (f *finder) sql(i int) {
	rest := f.text[i:min(i+maxStatement, len(f.text))]
	switch {
	case isAlnum(byteAt(f.text, i-1)):
	case hasPrefixFold(rest, "insert into "):
		f.insertedSecrets(i, rest)
	case hasPrefixFold(rest, "identified "), hasPrefixFold(rest, "password ") || hasPrefixFold(rest, "password(") || hasPrefixFold(rest, "secret "):
		match := sqlPassword.Regexp().FindStringSubmatchIndex(rest)
		if match != nil && sqlContext.Matches(f.text[max(i-maxStatement, 0):i]) {
			f.addLiteral(i, match, "password")
		}
	}
}

// insertedSecrets goes by the names of the columns.
func (f *finder) insertedSecrets(start int, statement string) {
	head := sqlInsert.Regexp().FindStringSubmatch(statement)
	if head == nil {
		return
	}
	columns := strings.FieldsFunc(head[1], func(c rune) bool { return c > '~' || !isNameByte(byte(c)) })
	isSecret := func(column string) bool { return secrecyOf(column) == surelySecret }
	for at, n := len(head[0]), 0; slices.ContainsFunc(columns, isSecret); n++ {
		match := sqlValue.Regexp().FindStringSubmatchIndex(statement[at:])
		if match == nil {
			return
		}
		if column := columns[n%len(columns)]; isSecret(column) {
			f.addLiteral(start+at, match, column)
		}
		at += match[1]
	}
}

func (f *finder) addLiteral(offset int, match []int, name string) {
	for group := 2; group < len(match); group += 2 {
		if match[group] >= 0 {
			f.add(offset+match[group], offset+match[group+1], mask{label: labelFor(name)}, rankPosition)
		}
	}
}
