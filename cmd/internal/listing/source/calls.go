package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// The routes, and the camera app's flags, exist only while a program runs. So they are read from the calls that make
// them.

// A call has the values of those arguments that are constant, and "" for the rest.
type call struct {
	function  string
	arguments []string
}

func (t tree) callsIn(folder string) (calls []call) {
	t.inspect(folder, func(node ast.Node, info *types.Info) {
		expression, ok := node.(*ast.CallExpr)
		if !ok {
			return
		}
		if callee := typeutil.StaticCallee(info, expression); callee != nil {
			calls = append(calls, call{callee.FullName(), constants(info, expression.Args)})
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
		kind, isFlag := strings.CutPrefix(strings.ToLower(c.function), "flag.")
		switch {
		case !isFlag:
		case strings.HasSuffix(kind, "var"):
			name, value := c.arguments[1], c.arguments[2]
			line := fmt.Sprintf("camera --%s: %s, default %s", name, strings.TrimSuffix(kind, "var"), value)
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
	servers := map[string]string{
		"camera":      "cmd/weft-camera",
		"websink":     "elements/output",
		"pipe-launch": "cmd/internal/cli/pipelaunch",
	}
	for server, folder := range servers {
		for _, c := range t.callsIn(folder) {
			switch c.function {
			case "(*net/http.ServeMux).Handle", "(*net/http.ServeMux).HandleFunc":
				fmt.Fprintln(&lines, server, c.arguments[0])
			case "(*net/http.Request).FormValue":
				fmt.Fprintf(&lines, "%s takes ?%s=\n", server, c.arguments[0])
			case module + "/cmd/internal/cli/pipelaunch.describe":
				labels := strings.Join(c.arguments[2:], ",")
				fmt.Fprintf(&lines, "%s has the metric weft_%s{%s}\n", server, c.arguments[0], labels)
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
		method, ok := node.(*ast.FuncDecl)
		if !ok {
			return
		}
		fullName := info.Defs[method.Name].(*types.Func).FullName()
		if !strings.HasSuffix(fullName, ".View).ServeHTTP") {
			return
		}
		for node := range ast.Preorder(method) {
			if clause, ok := node.(*ast.CaseClause); ok {
				names = append(names, constants(info, clause.List)...)
			}
		}
	})
	for _, name := range []string{"index.html", "live.js"} {
		if _, err := os.Stat(filepath.Join("elements", "output", "web", name)); err == nil {
			names = append(names, name)
		}
	}
	return names
}
