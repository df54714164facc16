package task

import (
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
)

func TestAShapeIsNamedOnlyWhenItIsClear(t *testing.T) {
	for task, want := range map[string]sdk.Shape{
		"Build a to-do app in plain HTML":             sdk.ShapeBuildApp,
		"Fix the failing test":                        sdk.ShapeDebug,
		"It CRASHES on empty input":                   sdk.ShapeDebug,
		"integrate Stripe checkout":                   sdk.ShapeIntegrate,
		"Refactor the parser, and remove unused code": sdk.ShapeMaintain,
		"Search the web for the latest release of Go": sdk.ShapeResearch,
		"summarise https://example.com/post":          sdk.ShapeResearch,
		"hello":                                       "",
		"":                                            "",
		"make it so":                                  "",
		"debug and refactor":                          "",
		"read this " + strings.Repeat("x ", 600) + "crash": "",
	} {
		if got := Shape(task); got != want {
			t.Errorf("%.60q is %q, want %q", task, got, want)
		}
	}
}
