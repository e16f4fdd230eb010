package redact

import (
	"encoding/json"
	"slices"
	"strings"

	"mcp-doctor/internal/launchers"
)

// maxShellDepth is how many command lines, one quoted in another, are opened.
const maxShellDepth = 4

// shellFlags come before an argument that is a whole command line.
const shellFlags wordList = "-c -lc -ic -ec -lic -ilc /c /k -command"

// envFlags come before a NAME=value that sets a variable, however it is spelt.
const envFlags wordList = "-e --env"

// passwordLetters are the short options that programs commonly take a password with.
const passwordLetters wordList = "p P w W"

// LearnArgs learns the secrets in a command line: the values of secret flags,
// headers and NAME=value arguments, bare keys, and the credentials in URLs,
// connection strings and JSON. An argument may be a command line of its own.
func (r *Redactor) LearnArgs(argv []string) {
	r.learn(func(st *store) {
		st.learnArgs(argv, 0)
		run := launchers.Parse(argv)
		st.learnUnnamed(run.Words[min(run.Target+1, len(run.Words)):])
	})
}

// learnUnnamed is for the values of a server's own options. A password can follow any of them, so a value stays only
// if it is plainly something else. A launcher's options name packages, and are left alone.
func (st *store) learnUnnamed(args []string) {
	for i := range args {
		flag, value, kind := readArg(args, i)
		isPlain := harmless(flag, value) || isURL(value) || some(value, isSpace) || json.Valid([]byte(value)) || len(value) < minPiece || !some(value, isLetter)
		switch {
		case flag == "" || kind != plainArg || isPlain || value[0] == '-':
		case passwordLetters.has(flag) && !strings.ContainsAny(value, "/.:"), !plainSetting(flag, value) && !all(value, isLetter):
			st.learnSecret("argument", value)
		}
	}
}

// Args returns argv with its secrets masked. The value of a secret flag is
// masked by its position, however short it is.
func (r *Redactor) Args(argv []string) []string {
	out := slices.Clone(argv)
	for i, arg := range argv {
		name, value, kind := readArg(argv, i)
		if core := strings.TrimSpace(value); kind != plainArg && core != "" && SecretName(name) && !harmlessUnderSecretName(name, core) {
			keep := len(arg) - len(value)
			if credential := withoutScheme(value); credential != "" {
				keep = len(arg) - len(credential)
			}
			masked := r.maskWhole(name, value)
			if masked == value {
				keep = len(arg) - len(value)
			}
			arg = arg[:keep] + masked
		}
		out[i] = r.Text(arg)
	}
	return out
}

type argKind int

const (
	plainArg   argKind = iota
	flagArg            // --name=value, or the value after --name
	settingArg         // NAME=value or "Header: value"
)

// readArg returns the name that argv[i] gives a value to, and that value,
// which is always a suffix of the argument.
func readArg(argv []string, i int) (name, value string, kind argKind) {
	flag, value := "", argv[i]
	if isMySQLPassword(argv, i) {
		return "password", value[2:], flagArg
	}
	// Windows and .NET programs take /password:x and --password:x.
	if name, rest, ok := strings.Cut(value, ":"); ok && len(name) > 1 && strings.IndexByte("-/", name[0]) >= 0 && all(name[1:], isTokenByte) &&
		SecretName(name) && !isPath(rest) {
		return strings.TrimLeft(name, "-/"), rest, flagArg
	}
	if strings.HasPrefix(value, "--") || len(value) == 2 && value[0] == '-' {
		var ok bool
		if flag, value, ok = strings.Cut(value, "="); !ok || !all(flag, isNameByte) {
			return "", argv[i], plainArg
		}
	} else if before, after, ok := strings.Cut(value, "="); ok && byteAt(before, 0) == '-' && all(before, isNameByte) {
		flag, value = before, after
	} else if i > 0 && strings.HasPrefix(argv[i-1], "-") && all(argv[i-1], isNameByte) && !isMySQLPassword(argv, i-1) {
		flag = argv[i-1]
	}
	flag = strings.TrimLeft(flag, "-")
	end := skip(value, 0, isNameByte)
	isHeader := flag == "H" || strings.HasSuffix(flag, "header") || strings.HasSuffix(flag, "headers")
	switch {
	case SecretName(flag):
		return flag, value, flagArg
	case (flag == "u" || flag == "user") && byteAt(value, end) == ':' && !isNumeric(value[end+1:]) && value[:end] != value[end+1:] && !isURL(value):
		return "password", value[end+1:], flagArg
	case end > 0 && byteAt(value, end) == ':' && isHeader:
		return value[:end], value[skip(value, end+1, isBlank):], settingArg
	case i > 1 && argv[i-2] == "--headers" && all(argv[i-1], isTokenByte) && flag == "" && !isURL(value):
		return argv[i-1], value, settingArg // mcp-proxy takes the name and the value apart
	case end > 0 && byteAt(value, end) == '=' && byteAt(value, end+1) != '=':
		isShellLine := strings.Contains(value, " ") && (i == 0 || shellFlags.has(strings.ToLower(argv[i-1])))
		isConnection := strings.Contains(value, ";") && strings.Count(value, "=") > 1 && some(value[:end], isLower)
		if !isShellLine && !isConnection {
			return value[:end], value[end+1:], settingArg
		}
	}
	return flag, value, plainArg
}

func isMySQLPassword(argv []string, i int) bool {
	return len(argv[i]) > 2 && strings.HasPrefix(argv[i], "-p") && slices.ContainsFunc(argv[max(0, i-8):i], isMySQL)
}

func isMySQL(arg string) bool {
	program := arg[strings.LastIndexAny(arg, `/\`)+1:]
	return wordList("mysql mysqldump mysqladmin mariadb").has(strings.TrimSuffix(program, ".exe"))
}

func (st *store) learnArgs(argv []string, depth int) {
	for i := range argv {
		name, value, kind := readArg(argv, i)
		if name == "" {
			name = "argument"
		}
		switch {
		case kind != plainArg && SecretName(name):
			st.learnSecret(name, value)
		case kind == settingArg && (!isLower(name[0]) || i > 0 && envFlags.has(argv[i-1]) || all(value, isTokenByte) && looksRandom(value) || tokenLike(value)):
			st.learnConfigured(name, value)
		case isURL(value):
			st.learnURL("url", value+restOfLogin(value, argv[i+1:]))
		case st.learnJSON(name, value, strings.Contains(name, "header") || name == "env"):
		case (tokenLike(value) || keyLike(value) && some(value, isUpper)) && i > 0 && value[0] != '-' && !isPath(value):
			st.learnSecret(name, value)
		default:
			for _, words := range launchers.Readings(value) {
				if len(words) > 1 && depth < maxShellDepth {
					st.learnArgs(slices.Insert(words, 0, ""), depth+1) // no longer a whole line
				}
			}
			st.learnEmbedded(name, value)
		}
	}
}

// restOfLogin returns the words that complete a URL which was split at the spaces in its password.
func restOfLogin(address string, following []string) string {
	const maxWords = 3
	if strings.Contains(address, "@") || strings.Count(address, "/") > 2 {
		return ""
	}
	rest := ""
	for _, word := range following[:min(len(following), maxWords)] {
		rest += " " + word
		if strings.HasPrefix(word, "-") || strings.Contains(word, "://") {
			break
		} else if strings.Index(word, "@") > 0 {
			return rest
		}
	}
	return ""
}
