package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// The routes, and the camera app's flags, exist only while a program runs. So they are read from the calls that make them.

// A call has the values of those arguments that are constant, and "" for the rest.
type call struct {
	function  string
	arguments []string
}

func (t tree) callsIn(folder string) (calls []call) {
	t.inspect(folder, func(node ast.Node, info *types.Info) {
		if expression, ok := node.(*ast.CallExpr); ok && typeutil.StaticCallee(info, expression) != nil {
			calls = append(calls, call{typeutil.StaticCallee(info, expression).FullName(), constants(info, expression.Args)})
		}
	})
	return calls
}

func (t tree) inspect(folder string, visit func(ast.Node, *types.Info)) {
	for _, file := range t[folder].Syntax {
		for node := range ast.Preorder(file) {
			visit(node, t[folder].TypesInfo)
		}
	}
}

func constants(info *types.Info, expressions []ast.Expr) []string {
	values := make([]string, len(expressions))
	for i, e := range expressions {
		if value := info.Types[e].Value; value != nil {
			values[i] = fmt.Sprint(constant.Val(value))
		}
	}
	return values
}

func (t tree) cameraFlags() string {
	var lines strings.Builder
	for _, c := range t.callsIn("cmd/weft-camera") {
		switch kind, isFlag := strings.CutPrefix(strings.ToLower(c.function), "flag."); {
		case !isFlag:
		case strings.HasSuffix(kind, "var"):
			line := fmt.Sprintf("camera --%s: %s, default %s", c.arguments[1], strings.TrimSuffix(kind, "var"), c.arguments[2])
			fmt.Fprintln(&lines, strings.TrimSuffix(line, ", default "))
		case kind == "func":
			fmt.Fprintf(&lines, "camera --%s: string\n", c.arguments[0])
		case kind == "boolfunc":
			fmt.Fprintf(&lines, "camera --%s: bool\n", c.arguments[0])
		}
	}
	return lines.String()
}

func (t tree) routes() string {
	var lines strings.Builder
	for server, folder := range map[string]string{"camera": "cmd/weft-camera", "websink": "elements/output", "pipe-launch": "cmd/internal/cli/pipelaunch"} {
		for _, c := range t.callsIn(folder) {
			switch c.function {
			case "(*net/http.ServeMux).Handle", "(*net/http.ServeMux).HandleFunc":
				fmt.Fprintln(&lines, server, c.arguments[0])
			case "(*net/http.Request).FormValue":
				fmt.Fprintf(&lines, "%s takes ?%s=\n", server, c.arguments[0])
			case module + "/cmd/internal/cli/pipelaunch.describe":
				fmt.Fprintf(&lines, "%s has the metric weft_%s{%s}\n", server, c.arguments[0], strings.Join(c.arguments[2:], ","))
			}
		}
	}
	for _, name := range t.viewRoutes() {
		fmt.Fprintln(&lines, "websink GET /"+name)
	}
	return lines.String()
}

// viewRoutes are the cases in View.ServeHTTP, and those of its files that a user's page may name.
func (t tree) viewRoutes() (names []string) {
	t.inspect("elements/output", func(node ast.Node, info *types.Info) {
		if method, ok := node.(*ast.FuncDecl); ok && strings.HasSuffix(info.Defs[method.Name].(*types.Func).FullName(), ".View).ServeHTTP") {
			for node := range ast.Preorder(method) {
				if clause, ok := node.(*ast.CaseClause); ok {
					names = append(names, constants(info, clause.List)...)
				}
			}
		}
	})
	return append(names, slices.DeleteFunc([]string{"index.html", "live.js"}, func(name string) bool {
		_, err := os.Stat(filepath.Join("elements", "output", "web", name))
		return err != nil
	})...)
}
