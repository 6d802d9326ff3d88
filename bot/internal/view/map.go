package view

import "github.com/vigil/vigil/jobs/post"

// Map returns a copy of v in which change has rewritten every text that a person
// can read. What a button carries is not shown, and stays as it is.
func (v View) Map(change func(string) string) View {
	return mapSlice(v, func(b Block) Block { return mapBlock(b, change) })
}

func mapBlock(block Block, change func(string) string) Block {
	texts := func(all []string) []string { return mapSlice(all, change) }
	switch b := block.(type) {
	case Heading:
		return Heading(change(string(b)))
	case Text:
		return Text(change(string(b)))
	case Note:
		return Note(change(string(b)))
	case Code:
		return Code(change(string(b)))
	case Fields:
		return mapSlice(b, func(f Field) Field { return Field{Label: change(f.Label), Value: change(f.Value)} })
	case Entry:
		b.Title = change(b.Title)
		b.Lines = texts(b.Lines)
		b.Buttons = mapSlice(b.Buttons, func(button post.Button) post.Button {
			button.Label = change(button.Label)
			if button.Confirm != "" {
				button.Confirm = change(button.Confirm)
			}
			return button
		})
		return b
	case Table:
		b.Header, b.Rows = texts(b.Header), mapSlice(b.Rows, texts)
		return b
	case Bars:
		return mapSlice(b, func(bar Bar) Bar { return Bar{Label: change(bar.Label), Amount: bar.Amount, Words: change(bar.Words)} })
	case Chart:
		b.Title = change(b.Title)
		b.Points = mapSlice(b.Points, func(p post.Point) post.Point { return post.Point{Label: change(p.Label), Value: p.Value} })
		return b
	}
	return block
}

func mapSlice[S ~[]E, E any](all S, change func(E) E) S {
	if all == nil {
		return nil
	}
	changed := make(S, len(all))
	for i, element := range all {
		changed[i] = change(element)
	}
	return changed
}
