package llm

import "strings"

// Fit returns how many of the first lines fit within so many tokens.
func Fit(lines []string, tokens int) int {
	for i, line := range lines {
		tokens -= Estimate(line) + 1
		if tokens < 0 {
			return i
		}
	}
	return len(lines)
}

// Lines returns the lines of a text, with any of more than so many tokens in parts that are not.
func Lines(text string, tokens int) []string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		for head, cut := Cut(line, tokens); cut && head != ""; head, cut = Cut(line, tokens) {
			if space := strings.LastIndexAny(head, " ,"); space > len(head)/2 {
				head = head[:space+1]
			}
			lines, line = append(lines, head), line[len(head):]
		}
		lines = append(lines, line)
	}
	return lines
}
