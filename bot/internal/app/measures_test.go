package app

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the table in docs/metrics.md")

func TestTheManualListsEveryMetric(t *testing.T) {
	const path, header = "../../../docs/metrics.md", "| Name | Type | Labels | Meaning |\n|---|---|---|---|\n"
	page, err := os.ReadFile(path)
	assert.NoError(t, err)
	prose, _, _ := strings.Cut(string(page), header)
	want := prose + header
	for _, m := range allMetrics() {
		labels := ""
		if m.labels != nil {
			labels = "`" + strings.Join(m.labels, "`, `") + "`"
		}
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", m.name, strings.ToLower(m.kind.ToDTO().String()), labels, m.help)
	}
	if *updateDocs {
		assert.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	} else if string(page) != want {
		t.Error("docs/metrics.md is out of date: run `go test ./bot/internal/app -run EveryMetric -update-docs`")
	}
}
