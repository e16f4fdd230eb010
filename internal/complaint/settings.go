package complaint

import (
	"slices"
	"strings"
)

const (
	// capitals could be a variable, a constant, an error's code or a table's name.
	capitals pattern = `\b[A-Z][A-Z0-9]*(?:_+[A-Z0-9]+)+\b`
	// oneWord needs the text to call it a variable.
	oneWord pattern = `\b([A-Z][A-Z0-9]{2,})\W? (?i:env(?:ironment)?[ -]var)|(?i:env(?:ironment)?[ -]var(?:iable)?s?(?: is| are)?(?: not set| missing| required)?):? \W?([A-Z][A-Z0-9]{2,})\b[^_]?|` +
		`(?:\bexport |(?:^|[^=])\$\{?|process\.env\.)([A-Z][A-Z0-9]{2,})\b`
	errorCode pattern = `^(?:ERR|ERROR|ER|UNABLE|EAI|UND|INVALID|MISSING|UNKNOWN|NOT|NO|SQLITE|WRONG|BAD)_[A-Z_]+$|_(?:ERROR|ERR|FAILED|FAILURE|REQUIRED|FOUND|CHAIN|DENIED|EXPIRED|INVALID|MISSING|EXCEEDED|REFUSED)$|` +
		`SELF_SIGNED|^(?:GLIBC|GLIBCXX|CXXABI|OPENSSL)_\d|^NODE_MODULE_VERSION$|^RUST_BACKTRACE$|^(?:YOUR|MY)_|^(?:API|URL|MCP|THE|NOT|AND|ERROR|FATAL|JSON|HTTP|PATH)$`
	// otherThing, just before or after a name, says that it is something else.
	otherThing   pattern = `(?:table|column|relation|index|view|schema|constant|enum|symbol|version|module|class|function|method|attribute|permission|scope|role|privilege|intent|feature|capability|file|folder|directory|code|status|type|event|queue|topic|header|tool|extension|plugin)s?`
	beforeOther  pattern = `(?i)(?:\b` + otherThing + `:? ['"\x60]?|masked:|[/\\]|\w\.|\w-)$`
	afterOther   pattern = `(?i)^(?:['"\x60]? ` + otherThing + `\b|\.\w|[/\\]\w*[a-z]|\()`
	envAttribute pattern = `env\.$`
	// settingEnding is how variables' names usually end.
	settingEnding pattern = `(?:^|_)(?:KEY|APIKEY|TOKEN|PAT|SECRET|PASSWORD|PASS|PWD|URL|URI|DSN|HOST|HOSTNAME|PORT|ENDPOINT|PATH|DIR|HOME|ROOT|FILE|ID|SID|USER|USERNAME|EMAIL|ACCOUNT|DOMAIN|` +
		`REGION|PROJECT|PROFILE|DATABASE|DB|CREDENTIALS|CONFIG|STRING|COOKIE|ORG|WORKSPACE|BUCKET|SERVER|ADDRESS|ADDR|BASE|INSTANCE|TENANT)S?$`

	calledVariable pattern = `(?i)\benv\b|environ|\bvariables?\b|\bexport [A-Z]|环境变量|環境変数|환경 ?변수|Umgebungsvariable|переменн`
	lacks          pattern = `(?i)not (?:been )?(?:set|defined|found|provided|configured|specified|present|given|available)|n't (?:set|defined|found)|undefined|\bunset\b|\brequire[ds]?\b|\bmissing\b|\bempty\b|\bwithout\b|\bneeds?\b|` +
		`must (?:be )?(?:set|provide|specif|defin|configur|suppl)|\bno \S+(?: \S+){0,3} (?:set|found|provided|configured|specified)|(?:^|please |\. |: |, |or |by )(?:set|setting|provide|specify|define|export|configure|add)\b|NotPresent|` +
		`未设置|未配置|缺少|必须|请设置|未找到|設定|필요`
	faulty pattern = `(?i)invalid|malformed|not (?:a )?valid|must (?:be|start|end|match|contain|have|not)|should (?:be|start)|expected|unsupported|unknown|unrecogni[sz]ed|incorrect|wrong|illegal|bad |too (?:short|long|small|big|large)|pars(?:e|ing)`
	either pattern = `(?i)\b(?:or|either|one of)\b| / `

	// unsetByRuntime is a runtime that looked a variable up.
	unsetByRuntime pattern = `(?m)(?:^|: )(\w+): (?:unbound variable|parameter (?:not set|null)|NotPresent)|key not found: "([A-Z][A-Z0-9_]+)"|Environment variable not found: (\w+)`
	missingKey     pattern = `^KeyError: '(\w+)'`
	// lookedUp is a variable in quoted code.
	lookedUp    pattern = `(?:process\.env\.|process\.env\[["']|environ\[["']|environ\.get\(["']|getenv\(["'])(\w+)`
	placeholder pattern = `Could not resolve placeholder '([^']+)'|No configuration setting found for key '([^']+)'|missing field \x60(\w+)\x60`
)

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// variablesIn lists the names that could be variables, leaving out those that the text shows to be something else.
func variablesIn(text string) []string {
	var names []string
	for _, at := range capitals.Regexp().FindAllStringIndex(text, 40) {
		name, before, after := text[at[0]:at[1]], text[max(at[0]-20, 0):at[0]], text[at[1]:]
		afterHeading := strings.HasSuffix(before, ": ") && settingEnding.Matches(name) && !errorCode.Matches(name)
		if envAttribute.Matches(before) || afterHeading || !errorCode.Matches(name) && !beforeOther.Matches(before) && !afterOther.Matches(after) {
			names = appendNew(names, name)
		}
	}
	for _, name := range oneWord.Groups(text) {
		if !errorCode.Matches(name) {
			names = appendNew(names, name)
		}
	}
	return names
}

// dataFile is the name of a file of settings or data, as source code quotes it.
const dataFile pattern = `["'\x60]([\w./~-]*\w\.(?:json|db|sqlite3?|duckdb))["'\x60]`

// FilesNamedBy lists the files of settings or data that source code names.
func FilesNamedBy(source string) []string { return appendNew(nil, dataFile.Groups(source)...) }

// settings reads a message about a variable or a setting. Its kind is Unknown for any other.
func (s *statement) settings(message []line) (Complaint, line) {
	message = message[:min(len(message), 2*maxMessage)]
	text := joined(message)
	if name := unsetByRuntime.Group(text); name != "" && name != "Error" && name != "value" {
		return unset(name), lineWith(message, name)
	}
	if name := missingKey.Group(text); name != "" && s.readsEnviron() {
		return unset(name), message[0]
	}
	if strings.Contains(text, "IndexError") && len(s.source) > 0 && strings.Contains(strings.Join(s.source[max(len(s.source)-2, 0):], ""), "argv[") {
		return Complaint{Kind: NoArgument, Rule: "argv-index", Basis: Signal}, message[0]
	}
	if name := placeholder.Group(text); name != "" {
		return Complaint{Kind: NoSetting, Rule: "placeholder", Basis: Signal, Subject: name, Variables: []string{asVariable(name)}, Declared: strings.Contains(text, "placeholder")}, lineWith(message, name)
	}
	if c, l := validation(message); c.Kind != Unknown {
		return c, l
	}
	if c, _ := firstMatch(Symptom, message); c.Kind != Unknown {
		return Complaint{}, line{}
	}
	for i, l := range message {
		// A line that ends in a colon is about the list below it.
		sentence := l.text
		if strings.HasSuffix(sentence, ":") {
			sentence = joined(message[i:])
		}
		names := variablesIn(sentence)
		if len(names) == 0 {
			continue
		}
		certain := calledVariable.Matches(sentence) || slices.ContainsFunc(names, settingEnding.Matches)
		c := Complaint{Rule: "names-variable", Basis: Naming, Subject: names[0], Variables: names, Options: optionsIn(sentence),
			Either: either.Matches(sentence), Declared: calledVariable.Matches(sentence)}
		switch {
		case otherNeed(sentence, names[0]):
			continue
		case lacks.Matches(sentence) && certain:
			c.Kind = NoVariable
		case lacks.Matches(sentence):
			c.Kind = NoSetting
		case faulty.Matches(sentence):
			c.Kind, c.Value = BadSetting, rejectedValue.Group(sentence)
		default:
			continue
		}
		return c, l
	}
	return Complaint{}, line{}
}

func unset(name string) Complaint {
	return Complaint{Kind: NoVariable, Rule: "unset-variable", Basis: Signal, Subject: name, Variables: []string{name}, Declared: true}
}

// otherNeed reports whether an error first names a file, program or address, so that its variable is only the way to name another.
func otherNeed(sentence, name string) bool {
	before, _, _ := strings.Cut(sentence, name)
	c, _ := firstMatch(Prose, []line{{text: before}})
	return c.Is(NoProgram, Unanswered, Rejected) || c.Is(NoFile) && pathIn(before) != ""
}

func (s *statement) readsEnviron() bool {
	return slices.ContainsFunc(s.source, func(code string) bool { return strings.Contains(code, "environ[") }) ||
		len(s.frames) > 0 && (s.frames[0] == "<frozen os>" || strings.HasSuffix(strings.ReplaceAll(s.frames[0], `\`, "/"), "/os.py"))
}

func lineWith(message []line, text string) line {
	return message[max(slices.IndexFunc(message, func(l line) bool { return strings.Contains(l.text, text) }), 0)]
}

const (
	rejectedValue pattern = `(?i)(?:got|received|value|was|given|input_value)[:= ]+['"]([^'"]*)['"]|[:=] ?['"]([^'"]+)['"]`
	camelHump     pattern = `([a-z0-9])([A-Z])`
)

// asVariable is the name that settings libraries give the variable for a field.
func asVariable(field string) string {
	return strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(camelHump.Regexp().ReplaceAllString(field, "${1}_$2")))
}

// addNames notes the variables and options that an error or the advice after it names.
func (c *Complaint) addNames(s *statement, paragraph string) {
	if c.Kind == Defect || c.Kind == BadSetting && c.Variables == nil {
		c.Variables = appendNew(c.Variables, lookedUp.Groups(strings.Join(s.source, "\n"))...)
		if key := missingKey.Group(c.Message); capitals.Matches(key) {
			c.Variables = appendNew(c.Variables, key)
		}
		return
	}
	if c.Variables != nil || c.OfLoading() {
		return
	}
	c.Variables, c.Options = variablesIn(paragraph), optionsIn(paragraph)
	c.Either = either.Matches(paragraph)
	if c.Is(NoSetting, NoSignIn, Demand) && len(c.Variables) > 0 && (calledVariable.Matches(paragraph) || settingEnding.Matches(c.Variables[0])) && lacks.Matches(paragraph) {
		c.Kind, c.Subject, c.Declared = NoVariable, c.Variables[0], calledVariable.Matches(paragraph)
	} else if c.Kind == NoSetting && len(c.Options) > 0 {
		c.Kind = NoArgument
	}
}
