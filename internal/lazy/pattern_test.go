package lazy

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A pattern is compiled only when it is used, which may first be on a user's machine.
func TestEveryPatternCompiles(t *testing.T) {
	compiled := 0
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		source, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(source) {
			if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && len(spec.Values) == 1 && strings.HasSuffix(strings.ToLower(types.ExprString(spec.Type)), "pattern") {
				compiled++
				if _, err := regexp.Compile(textOf(spec.Values[0])); err != nil {
					t.Errorf("%s: %s: %v", path, spec.Names[0], err)
				}
			}
		}
		return nil
	})
	if err != nil || compiled == 0 {
		t.Fatalf("%d patterns were compiled: %v", compiled, err)
	}
}

// textOf puts a letter in the place of another pattern, which is compiled by itself.
func textOf(expression ast.Expr) string {
	switch part := expression.(type) {
	case *ast.BinaryExpr:
		return textOf(part.X) + textOf(part.Y)
	case *ast.BasicLit:
		text, _ := strconv.Unquote(part.Value)
		return text
	}
	return "x"
}
