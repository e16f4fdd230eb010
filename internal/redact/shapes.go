package redact

import (
	"strings"
	"sync"
)

// A format is a family of tokens that announce themselves by a prefix.
type format struct {
	label    string
	prefixes string // separated by spaces, each of three bytes or more
	minBody  int
	extra    string // allowed in the body besides letters, digits, _ and -
}

var formats = [...]format{
	{"github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20, ""},
	{"gitlab-token", "glpat- gldt- glrt- glptt-", 16, "."},
	{"slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxd- xoxe- xapp-", 16, ""},
	{"stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 16, ""},
	{"aws-key-id", "AKIA ASIA", 16, ""},
	{"google-key", "AIza GOCSPX-", 24, ""},
	{"google-token", "ya29.", 20, "."},
	{"npm-token", "npm_", 36, ""},
	{"pypi-token", "pypi-AgE", 30, ""},
	{"sendgrid-key", "SG.", 40, "."},
	{"jwt", "eyJ", 20, "."},
	{"api-key", "sk- sk_ fc- tk_ sess_ ref- figd_ figu_ ntn_ secret_ sbp_ sb_secret_ hf_ gsk_ xai- pplx- tvly- " +
		"r8_ lin_api_ lin_oauth_ dop_v1_ doo_v1_ shpat_ shpss_ sntrys_ sntryu_ dckr_pat_ glsa_ ATATT pylf_ " +
		"ctx7sk- pcsk_ apify_api_ lsv2_ PMAK- hvs. AGE-SECRET-KEY-", 20, ""},
	{"bot-token", "bot", 30, ":"},
	{"webhook", "hooks.slack.com/services/ discord.com/api/webhooks/", 24, "/"},
}

// nameStems start the words that make a name secret.
const nameStems = "pas psw psk sec tok key cre aut coo pwd _pw pat pin jwt bea dsn sal otp sig ses web mne hma cod sta tic"

// What the last three bytes of text may be the start of.
const (
	startsName = 1 << iota
	startsFormat
	startsURL
	startsArmour
	startsSQL
)

// triggers lets one table look-up a byte dismiss nearly all clean text.
type triggers struct {
	kinds    [1 << 15]uint8
	prefixes map[uint32][]prefix
}

type prefix struct {
	text   string
	format *format
}

// trigram packs the low five bits of three bytes, which ignores case.
func trigram(s string) uint32 {
	return uint32(s[0]&31)<<10 | uint32(s[1]&31)<<5 | uint32(s[2]&31)
}

var loadTriggers = sync.OnceValue(func() *triggers {
	t := &triggers{prefixes: map[uint32][]prefix{}}
	for stem := range strings.SplitSeq(nameStems, " ") {
		t.kinds[trigram(stem)] |= startsName
	}
	for i := range formats {
		for text := range strings.SplitSeq(formats[i].prefixes, " ") {
			t.kinds[trigram(text)] |= startsFormat
			t.prefixes[trigram(text)] = append(t.prefixes[trigram(text)], prefix{text, &formats[i]})
		}
	}
	for _, keyword := range []string{"password", "identified", "secret", "insert"} {
		t.kinds[trigram(keyword)] |= startsSQL
	}
	t.kinds[trigram("://")] |= startsURL
	t.kinds[trigram("-BE")] |= startsArmour
	t.kinds[trigram("-EN")] |= startsArmour
	return t
})

// next returns the position of the first trigram from i on that starts
// something, or -1.
func (t *triggers) next(s string, i int) int {
	if i+3 > len(s) {
		return -1
	}
	h := uint32(s[i]&31)<<5 | uint32(s[i+1]&31)
	for j, c := range []byte(s[i+2:]) {
		h = h<<5 | uint32(c&31)
		if t.kinds[h&(1<<15-1)] != 0 {
			return i + j
		}
	}
	return -1
}

// A finder collects the secrets that a text gives away by their shape.
type finder struct {
	text  string
	spans []span
	// Each kind of search resumes here, so no text is read again and again.
	nameEnd, formatEnd, armourEnd int
}

func (f *finder) add(start, end int, m mask, r rank) {
	if start < end {
		f.spans = append(f.spans, span{start: start, end: end, mask: m, rank: r})
	}
}

func findShapes(s string) []span {
	t := loadTriggers()
	f := finder{text: s}
	for i := t.next(s, 0); i >= 0; i = t.next(s, i+1) {
		h := trigram(s[i:])
		kinds := t.kinds[h]
		if kinds&startsFormat != 0 && i >= f.formatEnd && !isAlnum(byteAt(s, i-1)) {
			f.token(i, t.prefixes[h])
		}
		if kinds&startsName != 0 && i >= f.nameEnd {
			f.pair(i)
		}
		if kinds&startsSQL != 0 {
			f.sql(i)
		}
		if kinds&startsURL != 0 && strings.HasPrefix(s[i:], "://") {
			f.urlCredentials(i + 3)
		}
		if kinds&startsArmour != 0 && i >= f.armourEnd {
			f.armour(i)
		}
	}
	f.pemLines()
	return f.spans
}

// token finds a token of a known format at i.
func (f *finder) token(i int, prefixes []prefix) {
	s := f.text
	for _, p := range prefixes {
		if !strings.HasPrefix(s[i:], p.text) {
			continue
		}
		start := i + len(p.text)
		end := skip(s, start, func(c byte) bool { return isTokenByte(c) || strings.IndexByte(p.format.extra, c) >= 0 })
		end = max(start, skipBack(s, end, func(c byte) bool { return c == '.' }))
		if end-start > 256 {
			f.formatEnd = end - 256
		}
		body := s[start:end]
		switch {
		case len(body) < p.format.minBody:
			continue
		case p.format.label == "jwt":
			if !strings.Contains(body, ".") {
				continue // base64 of any JSON, such as a cursor
			}
		case p.format.label == "bot-token": // Telegram's, which stands in the path of every request
			if id, _, _ := strings.Cut(body, ":"); !all(id, isDigit) || id == body {
				continue
			}
		case p.format.label == "aws-key-id":
			if some(body, isLower) || !all(body, isAlnum) {
				continue
			}
		case len(p.text) == 4 && p.format.label == "github-token" && all(body, isAlnum):
		case !looksRandom(body) && longestRun(body, isAlnum) < 32, longestRun(body, isAlnum) < 8:
			continue // words, as in npm_config_cache or sk-learn
		}
		if p.format.label == "webhook" || p.format.label == "bot-token" {
			i = start
		}
		f.add(i, end, mask{label: p.format.label, note: noteFor(s[i:end])}, rankFormat)
		f.formatEnd = end
		return
	}
}

// formatOf returns the label of the format that all of value has.
func formatOf(value string) (string, bool) {
	for _, sp := range findShapes(value) {
		if sp.rank == rankFormat && sp.start == 0 && sp.end == len(value) {
			return sp.mask.label, true
		}
	}
	return "", false
}
