package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"strings"
)

// body is the signature of a Go function in package capi, with its types as they are written.
type body struct {
	Name     string
	position token.Position
	params   []string
	results  []string
	packages map[string]string // the import paths of its file, by name
}

// findBodies reads the hand-written functions of a folder.
func findBodies(folder string) (map[string]*body, error) {
	names, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		return nil, err
	}
	bodies := map[string]*body{}
	positions := token.NewFileSet()
	for _, name := range names {
		if strings.HasSuffix(name, ".gen.go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		packages := map[string]string{}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			packages[path.Base(imported)] = imported
		}
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil {
				bodies[f.Name.Name] = &body{
					f.Name.Name, positions.Position(f.Pos()), typesOf(f.Type.Params), typesOf(f.Type.Results), packages,
				}
			}
		}
	}
	return bodies, nil
}

func typesOf(fields *ast.FieldList) (list []string) {
	if fields == nil {
		return nil
	}
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			list = append(list, types.ExprString(field.Type))
		}
	}
	return list
}
