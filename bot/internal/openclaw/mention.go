package openclaw

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file holds all that is guessed from the wording of a job's text, in English and Chinese.

const (
	scriptTypes = `sh|py|mjs|js|ts|rb|ps1`
	fileTypes   = scriptTypes + `|md|txt|jsonl?|csv|tsv|ya?ml|toml|log|db|sqlite3?|xlsx|pdf|html|ics|env`
	// programs are those that jobs often call, and whose names are no ordinary words.
	programs = `kubectl|systemctl|journalctl|launchctl|osascript|sqlite3|himalaya`
)

var (
	// unsaid matches what names nothing on this machine: addresses, and comments.
	unsaid = lazyRegexp(`(?s)\b[a-z]+://[^\s"'<>\x60，。；）]*|<!--.*?-->`)
	// word matches what may be a path. Han characters belong to it only in a file's name or after a slash.
	word = lazyRegexp(`(?:\b[A-Za-z]:\\)?(?:[\w.~$*{}<>\[\]%@+\\-]|/(?:\p{Han}[\p{Han}\w-]*(?:/\p{Han}[\p{Han}\w-]*)*[/.])?|\p{Han}+\.(?:md|txt|csv|json)\b|[^\PL\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}])+`)
	// pathForm matches a file of a known type, a folder with its slash, or a path from a usual root.
	pathForm = lazyRegexp(`[^/]\.(` + fileTypes + `)$|^[\w-]{3,}(/[\w.-]+)*/$|^(~|\.\.?)/.|^/(home|Users|root|opt|var|etc|srv|mnt|Volumes|usr|tmp|data)/.|^[A-Za-z]:\\|^(scripts|bin)/[\w-]+$`)
	// notAPath matches a pattern or a placeholder, a site or a mail address, and a product such as Node.js.
	notAPath = lazyRegexp(`[$*{}<>\[\]%@]|YYYY|yyyy|\.\.\.|^[\w-]+(\.[\w-]+)*\.[a-z]{2,}/|^([A-Z]\w*|node|next|vue|three|d3)\.(js|ts|sh)(/|$)`)
	script   = lazyRegexp(`\.(` + scriptTypes + `)$`)

	sentenceEnd = lazyRegexp(`[.!?;]\s|[。！？；\n]`)
	// verb matches what a text does with the file that follows. Its group takes the verbs that need no such file yet.
	verb = lazyRegexp(`(?i)\b(?:the|a|my|our|this|today's) (?:log|record|store|output|update|note)\b|` +
		`(\b(?:write|save|append|create|log|record|store|add|put|keep|note|output|export|generate|update|overwrite|touch|mkdir|tee|e\.g|such as|never|do not)\b|>| -o |--out|` +
		`寫|写|存到|存入|存至|存為|存为|保存|儲存|追加|附加|記錄|记录|記到|记到|建立|创建|新增|生成|產生|輸出|输出|更新)|` +
		`\b(?:read|open|check|review|run|execute|load|use|follow|see|look|scan|summari[sz]e|compare|cd|cat|python3?|bash|node)\b|讀|读|查看|檢查|检查|執行|执行|運行|运行|根據|根据|按照|參考|参考`)
	// asMaterial matches the words before a file from which something else is written.
	asMaterial = lazyRegexp(`(?i)(\b(from|of|about|using|based on|according to)( the| my)?|\b(write|generate|create)\b.* of .* in)\W*$`)
	// ifThere matches a sentence that allows for a file's absence.
	ifThere = lazyRegexp(`(?i)\b(if|unless|whether)\b.*\b(exists?|present|missing|available|there is one|needed|any\))|\bcreat(e|ing) it\b|(如果?|若|是否).*(存在|[沒没]有)`)

	// commandSigns matches a text that tells the model to run something.
	commandSigns = lazyRegexp(`(?im)` + strings.Join([]string{
		"```(ba|z)?sh\\b",
		`\b(run|execute|exec)\b:?\s*(the |this |these )?(following )?(\x60|~?\.{0,2}/\w|(shell |bash |python )?(commands?|scripts?)\b)`,
		`\b(exec|shell|bash) tool\b|\buse (exec|bash|the shell)\b|\bcommit (\w+ ){0,3}and push\b`,
		`\b(run|execute|exec)\b[^\n]{0,20} \S+\.(` + scriptTypes + `)\b|(?-i:(/[\w-]+|\b[a-z][\w-]*)\.(sh|py|mjs|ps1)\b)`,
		`\b(python3?|node|bash|sh|npx|bun|cd|cat|ls|df|du|rm|grep|ssh|rsync) +(-\w|["']?(~|\.{0,2})/|\S+\.[jt]s\b)|(?-i:\b(curl|wget) +["'-]?)(\s|\w|$)`,
		`\b(git (-C|pull|push|commit|status|log|add|fetch)|npm (run|test|install|audit)|openclaw (cron|status|doctor|update|gateway|message))\b`,
		`(執行|执行|運行|运行|実行).{0,8}(腳本|脚本|命令|指令)|(スクリプト|コマンド)を実行`,
	}, "|"))
	// programCall matches the call of a program. One of its groups takes the name.
	programCall = lazyRegexp(`\b(` + programs + `)\b|\b(gh) (?:pr|issue|api|run|repo)\b|\b(gog) (?:gmail|calendar)\b|\b(uv) run\b|\b(docker) (?:ps|compose|run|exec|logs)\b|` +
		`\b(?:[Rr]un|[Ee]xecute)(?::? \x60([a-z][\w-]+)[ \x60]|: ([a-z][\w-]+) [^\n]*--\w)`)
	// anyShellHas matches what needs no program of that name: a shell's own commands, and the name under which python3 is often meant.
	anyShellHas = lazyRegexp(`^(cd|source|export|set|for|if|while|eval|exec|command|python)$`)

	// foreignTool matches the tools of OpenClaw's that have no counterpart. One of its groups takes the name.
	foreignTool = lazyRegexp(`(?i)\b(sessions_(?:send|spawn|list|history)|agents_list|image_generate)\b|` +
		`\b(browser|message|canvas|nodes|cron|gateway|tts|image|subagents)\x60? ?(?:tool\b|工具)|` +
		`\b(?:use|using|open|launch) (?:the |a |your )?(browser)(?:[.,]|$| (?:to|and|at|on)\b)|(?:用|打開|打开)(瀏覽器|浏览器)|\bspawn (?:an? )?(sub-?agent)`)
	searchSigns = lazyRegexp(`(?i)\bweb[_ ]search|\bsearch (the )?(web|internet|online|news)\b|\bsearch for\b.*\b(news|online|web|latest)\b|(網路|网络|上網|上网|聯網|联网)搜|搜[尋索].*(新聞|新闻|最新)`)
	mcpSigns    = lazyRegexp(`(?i)\b(use|using|via|with|call|through) (the )?[\w-]+ MCP\b`)

	// skillCall matches the call of a skill. One of its groups takes the name, unless that is a word like "any".
	skillCall = lazyRegexp(`(?i)(?:\b(?:use|using|run|with|via|invoke|follow|call|load) (?:the |my )?|[用行] ?)` +
		`(?:(?:an?|any|the|this|that|your|some|no|great|right|appropriate|relevant|same|new) skill|["'\x60]?([a-z][\w-]*)["'\x60]? ?(?: skill\b|技能)|skill:? ["'\x60]([\w-]+))`)

	reminderSigns  = lazyRegexp(`(?i)\b(remind(er)?|time to|don't forget)\b|^\W*(say|send|reply|tell me)\b[^\n]*["“:]|提醒|リマインド|⏰`)
	judgementSigns = lazyRegexp(`(?i)\b(summar\w+|analy[sz]\w+|review|check|search|find|decide|draft|generate|translate)\b|總結|总结|分析|檢查|检查|搜|整理`)
	conditionSigns = lazyRegexp(`(?i)\b(if|whether|unless|only when|NO_REPLY|HEARTBEAT_OK)\b|如果|若|否[則则]`)
)

// mentions are the files and folders that a text names.
type mentions struct {
	// needed must be there before a run. The job makes the optional ones, or does without them.
	needed, optional []string
	// others are the remaining words with a slash, any of which may be a folder that the job works in.
	others []string
}

func mentionsIn(text string) mentions {
	var m mentions
	for _, sentence := range sentenceEnd().Split(strings.ReplaceAll(text, "e.g. ", "such as "), -1) {
		// before is the sentence so far, less its paths, whose names could pass for verbs.
		before, done := "", 0
		for _, at := range word().FindAllStringIndex(sentence, -1) {
			path := bare(sentence[at[0]:at[1]])
			if !pathForm().MatchString(path) || notAPath().MatchString(path) {
				if strings.Contains(path, "/") || strings.HasSuffix(sentence[:at[0]], "cd ") {
					m.others = append(m.others, path)
				}
				continue
			}
			start := at[0] + strings.Index(sentence[at[0]:], path)
			// Chinese has no spaces, so a verb may be part of the name's word.
			glued := strings.TrimSuffix(path, strings.TrimLeftFunc(path, isHan))
			before, done = before+sentence[done:start]+glued, at[1]
			if makes(before) || ifThere().MatchString(sentence) && !script().MatchString(path) {
				m.optional = append(m.optional, path)
			} else if !slices.Contains(m.needed, path) {
				m.needed = append(m.needed, path)
			}
		}
	}
	m.needed = slices.DeleteFunc(m.needed, func(path string) bool { return slices.Contains(m.optional, path) })
	return m
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// spellings returns a name, and then what is left of it without each Han character that may belong to the words before it.
func spellings(name string) []string {
	all := []string{name}
	for i, r := range name {
		if !isHan(r) {
			break
		}
		all = append(all, name[i+utf8.RuneLen(r):])
	}
	return all
}

// bare takes from a word the punctuation, emphasis or redirection around it.
func bare(word string) string {
	word = strings.TrimRight(strings.TrimLeft(word, ">"), ".")
	if strings.HasPrefix(word, "**") {
		word = strings.Trim(word, "*")
	}
	return word
}

// makes reports whether the words before a path say that the job writes there.
func makes(before string) bool {
	for _, match := range slices.Backward(verb().FindAllStringSubmatch(before, -1)) {
		isNoun := match[1] == "" && strings.Contains(match[0], " ")
		if !isNoun {
			return match[1] != "" && !asMaterial().MatchString(before)
		}
	}
	return false
}

// namesIn returns what the groups of a form take in a text, each once.
func namesIn(form *regexp.Regexp, text string) (names []string) {
	for _, match := range form.FindAllStringSubmatch(text, -1) {
		if name := strings.Join(match[1:], ""); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// namesSkill reports whether a text names the skill. A name that is an ordinary word counts only where it is used as a name.
func namesSkill(text, name string) bool {
	quoted := regexp.QuoteMeta(name)
	form := `(^|[^\w-])` + quoted + `["'\x60*]*((, | and )[\w-]+)* ?( skills?\b|技能)|(\bskills?[/:]? ?|\b(use|using|run) |(^|\s)[/$])["'\x60]?` + quoted + `($|[^\w-])`
	if strings.ContainsAny(name, "-_") {
		return namesWord(text, name)
	}
	return regexp.MustCompile(`(?i)` + form).MatchString(text)
}

// namesWord reports whether a text has this name as a whole word, or as the server in server__tool.
func namesWord(text, name string) bool {
	return regexp.MustCompile(`(?i)(^|[^\w-])` + regexp.QuoteMeta(name) + `($|__|[^\w-])`).MatchString(text)
}

// maxErrandBytes is the most that a text can say and still be one plain errand.
const maxErrandBytes = 400

// isErrand reports whether a text seems to ask for no judgement.
func isErrand(text string) bool {
	return len(text) <= maxErrandBytes && !judgementSigns().MatchString(text) && !conditionSigns().MatchString(text)
}

func isReminder(text string) bool { return isErrand(text) && reminderSigns().MatchString(text) }

func runsCommands(text string) bool {
	return commandSigns().MatchString(text) || programCall().MatchString(text)
}
