package openclaw

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type jsonObject = map[string]any

// mess makes stores in which any value may be missing, null or of another type.
type mess struct{ *rand.Rand }

func (m mess) oneOf(values ...any) any { return values[m.IntN(len(values))] }

func (m mess) text() string {
	pieces := []string{"{{", "}}", "{", `"`, `"""`, "'", "'''", `\`, "\n", "\r\n", "\r", "\t", "\x00", "\x1b", "\x7f", "\u0085", "\u2028", "\u202e", "\ufeff", " ", "#", "${A}",
		"\n<<<<<<< a\n", "\n" + markerPrefix + "a\n", "<!-- a -->", "[payload]", "word", "總結", "é", "🎉", "%s", "{{ 1 + 1 }}"}
	if m.IntN(2) == 0 {
		pieces = slices.DeleteFunc(pieces, func(piece string) bool { return !survivesInFile(piece) })
	}
	var text strings.Builder
	for range m.oneOf(1, 3, 10, 500).(int) {
		text.WriteString(pieces[m.IntN(len(pieces))])
	}
	return text.String()
}

func (m mess) spoil(o jsonObject) jsonObject {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		switch m.IntN(12) {
		case 0, 1, 2:
			delete(o, key)
		case 3:
			o[key] = m.oneOf(nil, true, -1, 0, 1e300, 0.5, "", m.text(), []any{nil}, []any{m.text()}, jsonObject{m.text(): 1})
		}
	}
	return o
}

// job always has a payload that says something, so it must get a manifest.
func (m mess) job(text string) jsonObject {
	payload := m.spoil(jsonObject{
		"model": m.oneOf("cheap", "local/a b", "gone/x"), "thinking": m.oneOf("low", "max"), "timeoutSeconds": m.oneOf(30, "60", 0.0001),
		"toolsAllow": m.oneOf([]any{"*"}, []any{"exec", "read", "["}, "group:memory, web_fetch"), "deliver": m.oneOf(true, false), "to": m.oneOf("#a", "U0OWNER001"),
	})
	maps.Copy(payload, m.oneOf(
		jsonObject{"kind": "agentTurn", "message": text}, jsonObject{"kind": "systemEvent", "text": text},
		jsonObject{"kind": "command", "argv": []any{"echo", text}, "cwd": m.text(), "env": m.spoil(jsonObject{"A": m.text(), m.text(): "b"})},
	).(jsonObject))
	job := m.spoil(jsonObject{
		"id": m.oneOf("a", "b", 7), "name": m.oneOf("settings", "ALL", "a", "A", "../a", ".a", "İı", "ſ", "s", "HEARTBEAT", m.text()), "description": m.text(),
		"enabled": m.oneOf(true, true, false), "timezone": m.oneOf("UTC", "Asia/Kolkata"), "wakeMode": m.oneOf("now", "next-heartbeat"), "agentId": "main",
		"sessionTarget": m.oneOf("main", "isolated", "current", "session:a", "session:"+m.text()), "state": m.spoil(jsonObject{"lastRunAtMs": 17e11, "lastStatus": "ok"}),
		"activeHours": m.oneOf(nil, nil, m.spoil(jsonObject{"start": "09:00", "end": "17:00", "timezone": "user"})),
		"schedule": m.spoil(m.oneOf(
			jsonObject{"kind": "cron", "expr": m.oneOf("0 7 * * *", "*/5 * * * * *", "0 0 30 2 *", "0 9 */2 * +1"), "tz": "Asia/Taipei", "staggerMs": 1000},
			jsonObject{"kind": "every", "everyMs": m.oneOf(1, 1500, 36e5), "anchorMs": m.oneOf(0, 17e11, 2e14)},
			jsonObject{"kind": "at", "at": m.oneOf("2028-01-01", "0000-01-01", "9999-12-31T23:59:59Z"), "atMs": 19e11},
		).(jsonObject)),
		"delivery": m.spoil(jsonObject{
			"mode": m.oneOf("announce", "announce", "webhook", "none"), "channel": m.oneOf("slack", "last", "signal", "slack:C0A"), "threadId": m.oneOf("1.2", 5),
			"to": m.oneOf("C0MARKETS1", "user:U0OWNER002", "<@U0OTHER01>", "#新聞", "@a", "https://example.com/a", "https://example.com/a?b=${c}"),
		}),
	})
	job["payload"] = payload
	return job
}

func TestMessyStoresAlwaysLoadAndKeepTheirTexts(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := mess{rand.New(rand.NewPCG(seed, 0))}
			var jobs []any
			var texts []string
			for range 12 {
				texts = append(texts, m.text()+"."+m.text())
				jobs = append(jobs, m.job(texts[len(texts)-1]))
			}
			beat := m.spoil(jsonObject{"every": "1h", "target": m.oneOf("last", "slack"), "to": "#a", "isolatedSession": m.oneOf(true, false), "model": "cheap"})
			folder := writeFiles(t, t.TempDir(), map[string]string{
				"cron/jobs.json": string(must(json.Marshal(jsonObject{"jobs": jobs}))), "workspace/HEARTBEAT.md": checklist,
				"openclaw.json": string(must(json.Marshal(jsonObject{"agents": jsonObject{"defaults": jsonObject{"heartbeat": beat}}}))),
			})
			dir, shell := newWorkspace(t, nil), seed%2 == 0
			r := run(t, dir, folder, shell)
			if len(r.Jobs) != len(jobs)+1 {
				t.Fatalf("skipped: %+v", r.Skipped)
			}
			for i, reported := range r.Jobs[1:] {
				r.wantSaid(t, reported)
				job := r.after.Job(reported.ID)
				payload := job.Spec.Payload
				if !shell && (slices.Contains(payload.Tools, "shell") || payload.Run != nil && job.Spec.Enabled) {
					t.Errorf("%s has the shell", job.ID)
				}
				if payload.Run != nil && payload.Run[1] != texts[i] || payload.Run == nil && rendered(job) != texts[i] {
					t.Errorf("%s lost its text %q:\n%s", job.ID, texts[i], r.after.Files[job.Path].Text)
				}
			}
			if again := run(t, dir, folder, shell); len(again.Jobs) != 0 {
				t.Errorf("a second import added %+v", again.Jobs)
			}
		})
	}
}
