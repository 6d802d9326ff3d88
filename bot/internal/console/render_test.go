package console

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vigil/vigil/bot/internal/view"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestPlain(t *testing.T) {
	equal(t, Plain(view.View{
		view.Heading("Jobs"),
		view.Entry{Tone: view.Good, Title: "news", Lines: []string{"posted\nat 09:00"}},
		view.Entry{Tone: view.Bad, Title: "backup"},
		view.Text(""),
		view.Fields{{Label: "下次", Value: "one\ntwo"}, {Label: "Model", Value: "cheap"}},
		view.Table{Header: []string{"job", "runs"}, Rows: [][]string{{"市場新聞", "3", "extra"}, {"a\nb"}}},
		view.Bars{{Label: "chat", Amount: 1000, Words: "1k"}, {Label: "新聞", Amount: 1, Words: "1"}, {Label: "idle", Amount: math.NaN(), Words: "-"}},
		view.Code("x = 1\r\n\ty = 2\n"),
		view.Note("That is all."),
	}), `Jobs
✓ news
  posted
  at 09:00
✗ backup

下次   one
       two
Model  cheap

job       runs
市場新聞  3     extra
a b

chat  ████████████████████  1k
新聞  █                     1
idle                        -

  x = 1
  	y = 2

That is all.`)
}

func TestTextCannotControlTheTerminal(t *testing.T) {
	const raw, shown = "\x1b[2J\r\a\u009b\u202e\xff", "␛[2J␍␇���"
	for _, block := range []view.Block{
		view.Heading(raw), view.Text(raw), view.Note(raw), view.Code(raw), view.Fields{{Label: raw}}, view.Fields{{Value: raw}},
		view.Entry{Title: raw}, view.Entry{Lines: []string{raw}}, view.Table{Header: []string{raw}}, view.Bars{{Words: raw}},
	} {
		if got := Plain(view.View{block}); !strings.Contains(got, shown) {
			t.Errorf("%T is shown as %q", block, got)
		}
	}
}

func TestColour(t *testing.T) {
	var out strings.Builder
	Render(&out, view.View{view.Entry{Tone: view.Bad, Title: "news"}}, true)
	equal(t, out.String(), "\x1b[31m✗\x1b[0m \x1b[1mnews\x1b[0m\n")

	t.Setenv("NO_COLOR", "")
	file, err := os.Open(os.DevNull)
	equal(t, err, nil)
	equal(t, Colour(file), false)
	equal(t, file.Close(), nil)
}

func TestATableFitsAHundredColumns(t *testing.T) {
	id := strings.Repeat("名", 20)
	equal(t, Plain(view.View{view.Table{
		Header:   []string{"JOB", "RUNS", "DESCRIPTION"},
		Rows:     [][]string{{id, "every hour", strings.Repeat("市場新聞", 20)}, {"a", "daily", "Short"}},
		Tones:    []view.Tone{view.Bad, view.Good},
		Shortens: []int{1, 2},
	}}), "  JOB"+strings.Repeat(" ", 39)+"RUNS        DESCRIPTION\n"+
		"✗ "+id+"  every hour  "+strings.Repeat("市場新聞", 5)+"市…\n"+
		"✓ a"+strings.Repeat(" ", 41)+"daily       Short")
}
