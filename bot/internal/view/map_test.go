package view

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vigil/vigil/jobs/post"
)

func everyBlock(s string) View {
	return View{
		Heading(s), Text(s), Note(s), Code(s), Fields{{s, s}}, Bars{{s, 2, s}},
		Entry{Tone: Bad, Title: s, Lines: []string{s}, Buttons: []post.Button{{Action: post.Why, Label: s, Value: "job", Confirm: s}}},
		Table{Header: []string{s}, Rows: [][]string{{s}}, Tones: []Tone{Bad}, Shortens: []int{0}},
		Chart{Title: s, Points: []post.Point{{Label: s, Value: 1}}},
	}
}

func TestMapRewritesEveryTextInACopy(t *testing.T) {
	v := everyBlock("a")
	if diff := cmp.Diff(everyBlock("A"), v.Map(strings.ToUpper)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(everyBlock("a"), v); diff != "" {
		t.Errorf("the original changed: %s", diff)
	}
}

func TestASampleKeepsTheEndsAndASpike(t *testing.T) {
	points := make([]post.Point, 1000)
	points[0].Value = 1
	points[333].Value = 90
	points[500].Value = math.Inf(1)
	points[999].Value = 2
	got := Chart{Points: points}.Sample(20)
	if len(got) != 20 || got[0].Value != 1 || got[19].Value != 2 || !slices.Contains(got, points[333]) || slices.Contains(got, points[500]) {
		t.Errorf("got %v", got)
	}
}
