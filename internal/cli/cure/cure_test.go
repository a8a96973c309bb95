package cure

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/base/fault"
)

func TestAdviceFollowsTheMessageInnermostFirst(t *testing.T) {
	err := &fault.Error{Err: fault.New(fault.Missing, "no number"), Cure: fault.SkipBad}
	if got, want := Explain(err), "no number; if it marks a missing value, name it with -na (to leave such rows out, use -bad-rows skip)"; got != want {
		t.Errorf("got %q", got)
	}
	for _, err := range []error{errors.New("plain"), fault.New("", "plain")} {
		if got := Explain(err); got != "plain" {
			t.Errorf("got %q", got)
		}
	}
}

func TestEveryCureNamesAFlag(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "../../base/fault/fault.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	cures := 0
	for node := range ast.Preorder(file) {
		constant, ok := node.(*ast.ValueSpec)
		if !ok || constant.Type == nil || len(constant.Values) == 0 {
			continue
		}
		name, _ := strconv.Unquote(constant.Values[0].(*ast.BasicLit).Value)
		if cures++; !strings.Contains(advice[fault.Cure(name)], " -") {
			t.Errorf("the cure %q names no flag", name)
		}
	}
	if cures != len(advice) {
		t.Errorf("%d cures, but advice for %d", cures, len(advice))
	}
}
