package main

import (
	"context"
	"fmt"
)

// inputs is crowd with and without a history. The two take turns in going first.
func (b *bench) inputs(ctx context.Context) (table, error) {
	t := table{title: "The cost of keeping inputs"}
	t.add("", "`history.keep = \"0d\"`", "The default", "Ratio (target: at most 1.20)")
	jobs := sized(b, 100, 3)
	settings := [2]string{`history.keep = "0d"`, ""}
	var samples [2]times
	for run := range b.runs {
		for _, which := range []int{run % 2, 1 - run%2} {
			late, _, err := b.timeLast(ctx, today, jobs, settings[which])
			if err != nil {
				return t, err
			}
			samples[which] = append(samples[which], late)
		}
	}
	none, kept := samples[0], samples[1]
	t.add(fmt.Sprintf("The last of %s jobs due together", number(jobs)), none.String(), kept.String(), ratio(median(kept), median(none)))
	return t, nil
}
