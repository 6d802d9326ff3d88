package workspace

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

// UserTokens is how much of USER.md, and of STYLE.md, a prompt holds.
const UserTokens = 4000

// Warnings returns what the first owner is to hear of once, though every file loads.
func (s *Snapshot) Warnings(now time.Time) (warnings []record.Warning) {
	for _, path := range []string{UserPath, StylePath} {
		if llm.Estimate(s.prompts[path]) > UserTokens {
			warnings = append(warnings, record.Warning{Key: path, Message: message.New("notice.longPrompt", "path", path, "tokens", UserTokens)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Settings.Days)) {
		year := s.Settings.days(name).LastYear()
		const notice = 14
		if year > 0 && !now.Before(time.Date(year+1, 1, 1-notice, 0, 0, 0, 0, s.Settings.Zone)) {
			ending := message.New("notice.daysRunOut", "name", name, "year", strconv.Itoa(year))
			warnings = append(warnings, record.Warning{Key: fmt.Sprint("days ", name, " ", year), Message: ending})
		}
	}
	return warnings
}
