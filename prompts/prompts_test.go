package prompts

import (
	"encoding/json"
	"fmt"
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

	"github.com/google/jsonschema-go/jsonschema"
)

var verb = regexp.MustCompile(`%[sdqv]`)

func valuesTaken(phrase string) int {
	return len(verb.FindAllString(strings.ReplaceAll(phrase, "%%", ""), -1))
}

// source is the repository's Go files but for tests, by folder.
func source(t *testing.T, positions *token.FileSet) map[string][]*ast.File {
	t.Helper()
	folders := map[string][]*ast.File{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, path == "..":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" || path == "../notes"):
			return fs.SkipDir
		case filepath.Ext(path) == ".go" && !strings.HasSuffix(path, "_test.go"):
			var file *ast.File
			file, err = parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
			folders[filepath.Dir(path)] = append(folders[filepath.Dir(path)], file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return folders
}

// use is a place in the source that names a phrase or a tool.
type use struct {
	// via is Phrase, Tool, NewTool or jobs.Tool.
	via    string
	name   ast.Expr
	values int
}

var lookup = regexp.MustCompile(`^(?:prompts\.(Phrase|Tool)|(?:agent\.)?(NewTool)(?:\[.*)?)$`)

// scan gathers one package's uses and constants.
type scan struct {
	uses      []use
	constants map[string]ast.Expr
}

func (s *scan) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.FuncDecl:
		return n.Name.Name != "NewTool" // it hands on its caller's name
	case *ast.CallExpr:
		if match := lookup.FindStringSubmatch(types.ExprString(n.Fun)); match != nil {
			s.uses = append(s.uses, use{match[1] + match[2], n.Args[0], len(n.Args) - 1})
		}
	case *ast.CompositeLit:
		if n.Type != nil && strings.TrimPrefix(types.ExprString(n.Type), "[]") == "jobs.Tool" {
			s.addedTools(n)
		}
	case *ast.GenDecl:
		for _, spec := range n.Specs {
			if v, ok := spec.(*ast.ValueSpec); ok && n.Tok == token.CONST {
				for i, value := range v.Values {
					s.constants[v.Names[i].Name] = value
				}
			}
		}
	}
	return true
}

func (s *scan) addedTools(literal *ast.CompositeLit) {
	for _, element := range literal.Elts {
		if inner, ok := element.(*ast.CompositeLit); ok {
			s.addedTools(inner)
		} else if field, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(field.Key) == "Name" {
			s.uses = append(s.uses, use{via: "jobs.Tool", name: field.Value})
		}
	}
}

// mistake says what is wrong with a use, or returns "".
func (s *scan) mistake(u use) string {
	written := types.ExprString(u.name)
	if constant := s.constants[written]; constant != nil {
		written = types.ExprString(constant)
	}
	name, err := strconv.Unquote(written)
	switch phrase, isPhrase := phrases()[name], u.via == "Phrase"; {
	case u.via == "NewTool" && strings.HasSuffix(written, ".Name"): // a jobs.Tool's, checked where it is made
	case err != nil:
		return written + " cannot be checked: give the name as a literal or a constant"
	case !isPhrase && tools()[name].Description == "":
		return fmt.Sprintf("builtin/tools/ has no %q", name)
	case isPhrase && phrase == "":
		return fmt.Sprintf("builtin/phrases/ has no %q", name)
	case isPhrase && u.values != valuesTaken(phrase):
		return fmt.Sprintf("the phrase %q takes %d values, and is given %d", name, valuesTaken(phrase), u.values)
	}
	return ""
}

func TestEveryNameInTheSourceExists(t *testing.T) {
	positions, seen := token.NewFileSet(), map[string]bool{}
	for _, files := range source(t, positions) {
		s := scan{constants: map[string]ast.Expr{}}
		for _, file := range files {
			ast.Inspect(file, s.visit)
		}
		for _, u := range s.uses {
			seen[u.via] = true
			if wrong := s.mistake(u); wrong != "" {
				t.Errorf("%s: %s", positions.Position(u.name.Pos()), wrong)
			}
		}
	}
	if !seen["Phrase"] || !seen["Tool"] || !seen["NewTool"] {
		t.Errorf("some kind of call was never found: there were only %v", seen)
	}
}

func TestPhrasesUseOnlyPlainVerbs(t *testing.T) {
	for name, phrase := range phrases() {
		if strings.Contains(verb.ReplaceAllString(strings.ReplaceAll(phrase, "%%", ""), ""), "%") {
			t.Errorf("the phrase %q has a %% that is not part of %v: double it", name, verb)
		}
	}
}

func TestToolsHaveSchemas(t *testing.T) {
	for name := range tools() {
		description, parameters := Tool(name)
		var schema jsonschema.Schema
		if err := json.Unmarshal(parameters, &schema); err != nil || schema.Type != "object" || description == "" {
			t.Errorf("%s needs a description and the schema of an object: %v", name, err)
		}
		for _, required := range schema.Required {
			if schema.Properties[required] == nil {
				t.Errorf("%s requires %q, which it does not describe", name, required)
			}
		}
	}
}
