// Package docs holds the manual, of which the program prints a part.
package docs

import _ "embed"

// Causes is the catalogue of causes. doctor/causes reads it by its headings and labels.
//
//go:embed causes.md
var Causes string
