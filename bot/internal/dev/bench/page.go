package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
)

// page measures the CPU that the whole process spends on a look at a large page that has no news.
func (b *bench) page(ctx context.Context) (table, error) {
	t := b.speedTable()
	if !hasProc {
		t.addRow("The CPU for a look at a page is measured only on Linux", pair[string]{}, "", "")
		return t.table, nil
	}
	kilobytes := sized(b, 500, 5)
	html := catalogue(kilobytes * 1000)
	for _, row := range []struct {
		label string
		body  func(look int) string
	}{
		{fmt.Sprintf("CPU for a look at an unchanged page of %d KB", kilobytes), func(int) string { return html }},
		{"The same, with a new token in a script each time", func(look int) string { return strings.Replace(html, "TOKEN", fmt.Sprint(look), 1) }},
	} {
		var samples pair[times]
		for _, which := range b.byTurns(b.runs) {
			cpu, err := b.lookCPU(ctx, which, row.body)
			if err != nil {
				return t.table, err
			}
			samples[which] = append(samples[which], cpu)
		}
		t.addTimes(row.label, samples, nil)
	}
	return t.table, nil
}

// lookCPU returns the mean CPU time from one request for a page to the next, which comes a second later.
func (b *bench) lookCPU(ctx context.Context, which build, body func(look int) string) (cpu time.Duration, err error) {
	warmUp, looks := sized(b, 2, 1), sized(b, 4, 1)
	web := newStepSite("text/html; charset=utf-8")
	defer web.close()
	s, err := b.newSite(b.binaries[which], map[string]string{jobPath("page"): fmt.Sprintf(`when = "page.changed"
schedule.every = "1s"
sources.page = { kind = "http", url = %q }
payload = { kind = "message", text = "It has changed." }`, web.url)})
	if err != nil {
		return 0, err
	}
	defer s.close(&err)
	defer web.close() // The program would wait for its last request.
	if _, err := s.start(ctx); err != nil {
		return 0, err
	}
	var spent []time.Duration
	for look := range warmUp + looks + 1 {
		answer, err := web.next(ctx)
		if err != nil {
			return 0, fmt.Errorf("waiting for a look: %w\n%s", err, s.log)
		}
		f, err := s.footprint()
		if err != nil {
			return 0, err
		}
		spent = append(spent, f.cpu)
		answer <- body(look)
	}
	return (spent[warmUp+looks] - spent[warmUp]) / time.Duration(looks), s.checkQuiet(ctx, "page")
}

// checkQuiet returns an error if a run of the job has failed or posted, or if none has been stopped by its condition.
func (s *site) checkQuiet(ctx context.Context, job string) error {
	records, err := s.History(ctx, s.binary, job)
	if err != nil {
		return err
	}
	loud := slices.ContainsFunc(records, func(r rig.Record) bool { return r.Outcome == "failed" || r.Outcome == "posted" })
	if loud || !slices.ContainsFunc(records, func(r rig.Record) bool { return r.Label() == "silent/when" }) {
		return fmt.Errorf("%s should have stayed quiet, but its records are %+v", job, records)
	}
	return nil
}

// catalogue returns a shop's page of about so many bytes.
func catalogue(size int) string {
	var page strings.Builder
	page.WriteString(`<!doctype html><html><head><title>Kettles</title><script>var session = "TOKEN"</script></head>
<body><nav><a href="/">Home</a> <a href="/cart">Cart</a></nav><main><h1>Kettles</h1>`)
	for i := 0; page.Len() < size; i++ {
		fmt.Fprintf(&page, `<section class="card card--product" data-sku="%[1]d"><h2 class="card__title"><a href="/kettles/%[1]d">Kettle %[1]d</a></h2>
<img src="/pictures/%[1]d.jpg" alt="" loading="lazy"><p class="card__text">%[2]s</p>
<ul class="card__facts"><li>Price: <b>$%[3]d</b></li><li>In stock</li></ul></section>`, i, words(20+i%20), 20+i%80)
	}
	return page.String() + `</main><footer>The kettle shop</footer></body></html>`
}
