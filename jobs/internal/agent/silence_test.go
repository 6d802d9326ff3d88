package agent_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/internal/agent"
)

func TestSilence(t *testing.T) {
	for _, c := range []struct {
		reply, text string
		silent      bool
	}{
		{"HEARTBEAT_OK", "", true},
		{"  no_reply\n", "", true},
		{"**Heartbeat_OK**.", "", true},
		{"[NO_REPLY]", "", true},
		{"「NO_REPLY」。", "", true},
		{`HEARTBEAT\_OK`, "", true},
		{"```\nNO_REPLY\n```", "", true},
		{"NO_REPLY NO_REPLY", "", true},

		{"Nothing new.\nHEARTBEAT_OK", "Nothing new.", false},
		{"Fire.\r\n\r\n_NO_REPLY_\r\n", "Fire.", false},
		{"HEARTBEAT_OK\n急\nHEARTBEAT_OK", "急", false},
		{"The disk is full. HEARTBEAT_OK", "The disk is full.", false},
		{"HEARTBEAT_OK\nThe disk is full.", "The disk is full.", false},
		{"**NO_REPLY** - but the disk is full.", "but the disk is full.", false},
		{"HEARTBEAT_OK磁碟已滿", "磁碟已滿", false},
		{"磁碟已滿。NO_REPLY", "磁碟已滿。", false},
		{"It said NO_REPLY to me.", "It said NO_REPLY to me.", false},
		{"no_reply@example.com wrote.", "no_reply@example.com wrote.", false},
		{"HEARTBEAT_OKAY", "HEARTBEAT_OKAY", false},
		{"No reply", "No reply", false},
		{"OK", "OK", false},
	} {
		if text, silent := agent.Silence(c.reply); text != c.text || silent != c.silent {
			t.Errorf("Silence(%q) = %q, %t, want %q, %t", c.reply, text, silent, c.text, c.silent)
		}
	}
}

func TestAnAlertIsNeverSwallowed(t *testing.T) {
	assert.Long(t)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	token := func() string {
		wrap := strings.Split(pick("|", "**|**", "_|_", "`|`", "[|]", "(|)", "|.", "|!", "「|」"), "|")
		return wrap[0] + pick("HEARTBEAT_OK", "NO_REPLY", "heartbeat_ok", "No_Reply") + wrap[1]
	}
	for range 3000 {
		alert := pick("Disk", "磁碟", "3", "**Urgent**", "🔥 Fire")
		for range random.IntN(40) {
			alert += pick(" ", " ", "\n") + pick("is", "full.", "已滿", "(97%)", "`df`", "no", "reply", "OK")
		}
		for _, c := range []struct {
			reply, text string
			silent      bool
		}{
			{token(), "", true},
			{alert, alert, false},
			{token() + pick(" ", "\n", "\n\n") + alert, alert, false},
			{alert + " " + token(), alert, false},
			{alert + "\n" + token(), alert, false},
		} {
			if text, silent := agent.Silence(c.reply); text != c.text || silent != c.silent {
				t.Fatalf("Silence(%q) = %q, %t, want %q, %t", c.reply, text, silent, c.text, c.silent)
			}
		}
	}
}

// FuzzSilence wants a reply with words of its own and no token never to be taken for silence, nor changed.
func FuzzSilence(f *testing.F) {
	for _, reply := range []string{"NO_REPLY", "**HEARTBEAT_OK**.", "磁碟滿了。NO_REPLY", "```\nNO_REPLY until 09:00\n```", `{"reply": "NO_REPLY"}`, "The disk is full."} {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		text, silent := agent.Silence(reply)
		lower := strings.ToLower(reply)
		mayHaveToken := strings.Contains(lower, "reply") || strings.Contains(lower, "heartbeat") || strings.Contains(reply, `\u`)
		if !mayHaveToken && (silent || text != strings.TrimSpace(reply)) {
			t.Errorf("%q gives %q, silent: %t", reply, text, silent)
		}
	})
}
