package slack

import (
	"sort"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// room is what a surface holds: a number of pages, and so many blocks and characters on each.
type room struct {
	pages, blocks, size int
	// full is how many entries of a list that is too long keep their lines and buttons.
	full int
	// charts is how many charts Slack draws there. Others are shown as characters.
	charts int
}

// inResponses leaves one of a response_url's five uses for "working on it".
func inResponses() room {
	return room{pages: 4, blocks: 50, size: maxMarkdown, full: 20, charts: maxCharts}
}

// inView keeps a Home tab or a modal well under 250 kB, also in Chinese.
func inView() room { return room{pages: 1, blocks: 100, size: 40000, full: 30} }

// layOut returns v as pages of blocks. If it does not fit, later entries become
// compact, then the last are left out, so that what follows the list is still
// shown; only then is the end cut off. What is left out is always said.
func layOut(v view.View, r room, language message.Language) [][]slackapi.Block {
	v = spellCharts(v.Map(post.StripEscapes), r.charts)
	entries := 0
	for _, block := range v {
		if _, ok := block.(view.Entry); ok {
			entries++
		}
	}
	if entries <= r.pages*r.blocks {
		if pages := r.paginate(abridge(v, entries, entries, language)); len(pages) <= r.pages {
			return pages
		}
	}
	most := min(entries, r.pages*r.size/(2*elementSize))
	shown := sort.Search(most, func(n int) bool { return len(r.paginate(abridge(v, r.full, n+1, language))) > r.pages })
	pages := r.paginate(abridge(v, r.full, shown, language))
	if len(pages) > r.pages {
		pages = pages[:r.pages]
		pages[r.pages-1] = append(pages[r.pages-1], note(message.New("slack.cutShort").In(language)))
	}
	return pages
}

func isChart(block view.Block) bool {
	_, ok := block.(view.Chart)
	return ok
}

// spellCharts turns v's charts into characters, in place, all but the first drawn of them.
func spellCharts(v view.View, drawn int) view.View {
	charts := 0
	for i, block := range v {
		if !isChart(block) {
			continue
		}
		charts++
		if charts > drawn {
			v[i] = view.Code(console.Plain(view.View{block}))
		}
	}
	return v
}

// abridge renders v with only its first shown entries, and only the first full of those in full.
func abridge(v view.View, full, shown int, language message.Language) []sized {
	var blocks []sized
	var lines []span
	seen, hidden := 0, 0
	endList := func() {
		blocks = append(blocks, richText(lines)...)
		if hidden > 0 {
			blocks = append(blocks, each(message.New("slack.andMore", "number", hidden).In(language), note)...)
		}
		lines, hidden = nil, 0
	}
	for _, block := range v {
		entry, isEntry := block.(view.Entry)
		if isEntry {
			seen++
		}
		switch {
		case isEntry && seen > shown:
			hidden++
		case isEntry && seen > full:
			lines = append(lines, compact(entry)...)
		default:
			endList()
			blocks = append(blocks, render(block, language)...)
		}
	}
	endList()
	return blocks
}

// paginate leaves a block free on each page, for the note that the rest was cut.
func (r room) paginate(blocks []sized) [][]slackapi.Block {
	var pages [][]slackapi.Block
	used := 0
	for i, b := range blocks {
		count, size := 1, b.size
		if i+1 < len(blocks) && blocks[i+1].block.BlockType() == slackapi.MBTAction { // buttons stay with their entry
			count, size = 2, size+blocks[i+1].size
		}
		last := len(pages) - 1
		if last < 0 || len(pages[last])+count >= r.blocks || used+size > r.size {
			pages = append(pages, nil)
			last++
			used = 0
		}
		pages[last] = append(pages[last], b.block)
		used += b.size
	}
	return pages
}
