package fixes

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryFixInTheSourceDeclaresItsReach(t *testing.T) {
	own, _ := filepath.Glob("*.go")
	detectors, _ := filepath.Glob("../doctor/causes/*.go")
	files, walked := token.NewFileSet(), 0
	for _, path := range slices.Concat(own, detectors) {
		source, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(source) {
			literal, ok := node.(*ast.CompositeLit)
			if !ok || literal.Type == nil || strings.TrimPrefix(types.ExprString(literal.Type), "fixes.") != "Fix" || len(literal.Elts) == 0 {
				continue
			}
			walked++
			if !slices.ContainsFunc(literal.Elts, func(field ast.Expr) bool { return types.ExprString(field.(*ast.KeyValueExpr).Key) == "Reach" }) {
				t.Errorf("%s: this fix declares no reach", files.Position(literal.Pos()))
			}
		}
	}
	if walked == 0 {
		t.Error("no fix was found")
	}
}

func TestAFixThatGoesFurtherOrDeclaresNothingNeedsAYes(t *testing.T) {
	for _, reach := range []Reach{Fix{}.Reach, "made-up", RealSecret, OtherName, DropsOption, ProjectCode} {
		if reach.Risk() == "" {
			t.Errorf("%q is tried unasked", reach)
		}
	}
}
