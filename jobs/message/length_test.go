package message

import (
	"testing"
	"time"
)

func TestLength(t *testing.T) {
	for length, want := range map[time.Duration]string{
		0:                          "0 seconds",
		1500 * time.Millisecond:    "1 second 500 milliseconds",
		90 * time.Minute:           "1 hour 30 minutes",
		48*time.Hour + time.Minute: "2 days 1 minute",
	} {
		if got := Length(length).String(); got != want {
			t.Errorf("%v is said as %q, want %q", length, got, want)
		}
	}
}
