package message

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
)

// use is a place in the source that makes a message.
type use struct {
	place string
	id    ID
	names []string
}

func uses(t *testing.T) (all []use) {
	t.Helper()
	positions := token.NewFileSet()
	literal := func(e ast.Expr) string {
		text, err := strconv.Unquote(types.ExprString(e))
		if err != nil {
			t.Errorf("%s: write ids and names as literals, so that they can be checked", positions.Position(e.Pos()))
		}
		return text
	}
	visit := func(node ast.Node, makers []string) {
		call, ok := node.(*ast.CallExpr)
		if !ok || !slices.Contains(makers, types.ExprString(call.Fun)) {
			return
		}
		u := use{place: positions.Position(call.Pos()).String(), id: ID(literal(call.Args[0]))}
		for pair := range slices.Chunk(call.Args[1:], 2) {
			u.names = append(u.names, literal(pair[0]))
			if len(pair) < 2 {
				t.Errorf("%s: an argument lacks its name or its value", u.place)
			}
		}
		all = append(all, u)
	}
	for _, root := range []string{"../../bot", "../../jobs"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			makers := []string{"message.New", "message.Error"}
			if file.Name.Name == "message" && filepath.Base(path) != "error.go" { // Error hands its own id on to New.
				makers = []string{"New"}
			}
			for node := range ast.Preorder(file) {
				visit(node, makers)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	// These are passed to join, not to New.
	return append(all, use{id: "join.list"}, use{id: "join.clauses"}, use{id: "join.lines"})
}

// entries returns each id's words, with a plural's forms one after the other.
func entries(t *testing.T, l Language) map[ID]string {
	t.Helper()
	data, _ := catalogue.ReadFile(l.file())
	file, err := i18n.ParseMessageFileBytes(data, l.file(), map[string]i18n.UnmarshalFunc{"toml": toml.Unmarshal})
	if err != nil {
		t.Fatalf("%s: %v", l.file(), err)
	}
	words := map[ID]string{}
	for _, m := range file.Messages {
		words[ID(m.ID)] = m.One + m.Other
	}
	return words
}

var placeholder = regexp.MustCompile(`\{\{ ?(?:if )?\.(\w+) ?\}\}`)

func TestEveryIDHasItsWordsAndAllWordsHaveTheirUse(t *testing.T) {
	all := uses(t)
	for l := range localizers {
		words := entries(t, l)
		unused := maps.Clone(words)
		for _, u := range all {
			delete(unused, u.id)
			if words[u.id] == "" {
				t.Errorf("%s: %s has no words in %s", u.place, u.id, l)
				continue
			}
			shown := map[string]bool{"count": true}
			for _, match := range placeholder.FindAllStringSubmatch(words[u.id], -1) {
				shown[match[1]] = true
			}
			var arguments []any
			for _, name := range u.names {
				arguments = append(arguments, name, 1)
				if !shown[name] {
					t.Errorf("%s: %s in %s leaves out its argument %s", u.place, u.id, l, name)
				}
			}
			if _, err := New(u.id, arguments...).words(localizers[l]()); err != nil {
				t.Errorf("%s: %s in %s: %v", u.place, u.id, l, err)
			}
		}
		for id := range unused {
			t.Errorf("nothing uses %s, in %s", id, l)
		}
	}
}

func TestChineseIsNotEnglish(t *testing.T) {
	quoted := regexp.MustCompile("(?s)`[^`]*`|\\{\\{.*?\\}\\}")
	english := regexp.MustCompile(`(?i)\b(the|is|are|was|and|of|to|it|every|next|when|posts?|runs|today|not|has)\b`)
	for _, l := range []Language{TraditionalChinese, SimplifiedChinese} {
		for id, words := range entries(t, l) {
			if word := english.FindString(quoted.ReplaceAllString(words, "")); word != "" {
				t.Errorf("%s in %s has the word %q: translate it or, if it is a key or a command, put it in backquotes", id, l, word)
			}
		}
	}
}
