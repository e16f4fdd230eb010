// Package charset is the one place where bytes become text.
package charset

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode gives valid UTF-8. A byte-order mark decides between UTF-8 and UTF-16, and is dropped; without one the
// bytes are UTF-8. Whatever does not fit becomes U+FFFD, so there is no error.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(decoder(), data)
	return string(text)
}

// Reader is Decode for a stream.
func Reader(from io.Reader) io.Reader { return transform.NewReader(from, decoder()) }

func decoder() transform.Transformer {
	return transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder())
}
