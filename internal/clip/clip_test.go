package clip

import (
	"strings"
	"testing"
)

func TestWordsLeaveNoHalfWord(t *testing.T) {
	for text, want := range map[string]string{
		"short":                   "short",
		"the key is Fern7gully42": "the key is …",
		"Fern7gully42Fern7gully":  " …",
		strings.Repeat("世", 20):   "世世世世 …",
	} {
		if got := Words(text, 16); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
