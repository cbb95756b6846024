package main

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var notPublic = regexp.MustCompile(`(^|/)(internal|cmd|examples|api|bench)(/|$)`)

// declarations is a txtar archive that has, for each public package, Go that declares just its API.
func (t tree) declarations() string {
	var archive strings.Builder
	for _, folder := range slices.Sorted(maps.Keys(t)) {
		if !notPublic.MatchString(folder) {
			fmt.Fprintf(&archive, "-- %s --\n%s\n", t[folder].PkgPath, declare(t[folder].Types))
		}
	}
	return archive.String()
}

// An outline is one package's declarations, as they are being written.
type outline struct {
	strings.Builder
	of      *types.Package
	imports map[string]bool
}

func declare(p *types.Package) string {
	o := &outline{of: p, imports: map[string]bool{}}
	for _, name := range p.Scope().Names() {
		if object := p.Scope().Lookup(name); object.Exported() {
			o.object(object)
		}
	}
	head := fmt.Appendf(nil, "package %s\n\n", p.Name())
	for _, path := range slices.Sorted(maps.Keys(o.imports)) {
		head = fmt.Appendf(head, "import %q\n", path)
	}
	return string(head) + o.String()
}

func (o *outline) qualify(p *types.Package) string {
	if p == o.of {
		return ""
	}
	o.imports[p.Path()] = true
	return p.Name()
}

func (o *outline) text(t types.Type) string { return types.TypeString(t, o.qualify) }

func (o *outline) object(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		kind, value := " "+o.text(object.Type()), object.Val().ExactString()
		if strings.HasPrefix(kind, " untyped") {
			kind = ""
		}
		if object.Val().Kind() == constant.Float {
			number, _ := constant.Float64Val(object.Val())
			value = fmt.Sprintf("%#g", number)
		}
		fmt.Fprintf(o, "const %s%s = %s\n", object.Name(), kind, value)
	case *types.TypeName:
		if named, isDefined := object.Type().(*types.Named); isDefined {
			o.definition(named)
		} else {
			fmt.Fprintln(o, types.ObjectString(object, o.qualify))
			o.hiddenArguments(object.Type())
		}
	default:
		o.WriteString(types.ObjectString(object, o.qualify))
		if function, ok := object.Type().(*types.Signature); ok && function.TypeParams() != nil {
			o.WriteString(" {}") // the type checker wants a body of a generic function
		}
		o.WriteString("\n")
	}
}

// hiddenArguments declares the unexported types in an alias such as AVDec[takesH264], as their constraints.
func (o *outline) hiddenArguments(alias types.Type) {
	named, ok := types.Unalias(alias).(*types.Named)
	for i := 0; ok && i < named.TypeArgs().Len(); i++ {
		if argument, ok := named.TypeArgs().At(i).(*types.Named); ok && !argument.Obj().Exported() {
			fmt.Fprintf(o, "type %s %s\n", o.text(argument), o.text(named.TypeParams().At(i).Constraint().Underlying()))
		}
	}
}

func (o *outline) definition(named *types.Named) {
	fmt.Fprintf(o, "type %s ", o.text(named))
	switch inner := named.Underlying().(type) {
	case *types.Interface:
		fmt.Fprintln(o, o.text(inner))
		return
	case *types.Struct:
		o.WriteString("struct {\n")
		o.fields(inner)
		if !types.Comparable(inner) {
			o.WriteString("\t_ func() // not comparable\n")
		}
		o.WriteString("}\n")
	default:
		fmt.Fprintln(o, o.text(inner))
	}
	receiver := named.Obj().Name()
	var parameters []string
	for p := range named.TypeParams().TypeParams() {
		parameters = append(parameters, p.Obj().Name())
	}
	if parameters != nil {
		receiver += "[" + strings.Join(parameters, ", ") + "]"
	}
	ofValue := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if name, star := method.Obj().Name(), "*"; method.Obj().Exported() {
			if ofValue.Lookup(nil, name) != nil {
				star = ""
			}
			fmt.Fprintf(o, "func (%s%s) %s%s\n", star, receiver, name, strings.TrimPrefix(o.text(method.Type()), "func"))
		}
	}
}

// fields writes those of an embedded struct that users cannot name as the outer one's own.
func (o *outline) fields(s *types.Struct) {
	for field := range s.Fields() {
		switch inner, isStruct := pointee(field.Type()).Underlying().(*types.Struct); {
		case field.Embedded() && isStruct && (!field.Exported() || strings.Contains(field.Type().String(), "/internal/")):
			o.fields(inner)
		case field.Exported() && field.Embedded():
			fmt.Fprintf(o, "\t%s\n", o.text(field.Type()))
		case field.Exported():
			fmt.Fprintf(o, "\t%s %s\n", field.Name(), o.text(field.Type()))
		}
	}
}

func pointee(t types.Type) types.Type {
	if pointer, ok := t.(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}
