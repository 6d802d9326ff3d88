package openclaw

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file holds all that is guessed from the wording of a job's text, in English and Chinese.

const (
	scriptTypes = `sh|py|mjs|js|ts|rb|ps1`
	fileTypes   = scriptTypes + `|md|txt|jsonl?|csv|tsv|ya?ml|toml|log|db|sqlite3?|xlsx|pdf|html|ics|env`
	// marks are the quotes and emphasis that may stand around a name.
	marks = `["'\x60*「」]*`
	// elided stands in a text for an address or a path that was taken out.
	elided = "§"
	// nearBytes is how far before a name its command may start.
	nearBytes = 24
	// maxErrandBytes is the most that a text can say and still be one plain errand.
	maxErrandBytes = 400
)

var (
	webAddress = lazyRegexp(`\b[a-z]+://[^\s"'<>\x60，。；）]*`)
	// notAsked matches what the model is not to do: a comment, a clause that forbids, or what a person is reminded to do.
	// Its group takes a clause that only looks like one of these.
	notAsked = lazyRegexp(`(?is)((?:do not|don't|never) forget|不要忘)|<!--.*?-->|` +
		`(?:\b(?:do not|don't|never|no need to|without using|instead of|remind \w+ to)\b|不要|不用|不需要|[無无]需|禁止|勿|提醒我)(?:\.\w|, \S+\.\w|[^.,;:!?\n。，；：！？—()（）])*`)
	sentenceEnd = lazyRegexp(`[.!?;]\s|[。！？；\n]`)

	// word matches what may be a path. Han characters belong to it only in a file's name or after a slash.
	word = lazyRegexp(`(?:\b[A-Za-z]:[\\/])?(?:[\w.~$*{}<>\[\]%@+\\-]|/(?:\p{Han}[\p{Han}\w-]*(?:/\p{Han}[\p{Han}\w-]*)*[/.])?|\p{Han}+\.(?:md|txt|csv|json)\b|[^\PL\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}])+`)
	// pathForm matches a file of a known type, a folder with its slash, or a path from a usual root.
	pathForm = lazyRegexp(`[^/]\.(` + fileTypes + `)$|^[\w-]{3,}(/[\w.-]+)*/$|^(~|\.\.?)/.|^/(home|Users|root|opt|var|etc|srv|mnt|Volumes|usr|tmp|data)/.|^[A-Za-z]:[\\/]|^(scripts|bin)/[\w-]+$`)
	// notAPath matches a pattern or a placeholder, a site or a mail address, and a product such as Node.js.
	notAPath = lazyRegexp(`[$*{}<>\[\]%@]|YYYY|yyyy|\.\.\.|^[\w-]+(\.[\w-]+)*\.[a-z]{2,}/|^([A-Z]\w*|node|next|vue|three|d3)\.(js|ts|sh)(/|$)`)
	script   = lazyRegexp(`\.(` + scriptTypes + `)$`)
	// verb matches what a text does with the file that follows. Its first group takes a noun that looks like
	// a verb, and its second the verbs that need no such file yet.
	verb = lazyRegexp(`(?i)\b((?:the|a|my|our|this|today's) (?:log|record|store|output|update|note))\b|` +
		`(\b(?:write|save|append|create|make an?|log|record|store|add|put|keep|note|output|export|generate|update|overwrite|touch|mkdir|tee|such as)\b|>|→| -o |--out|` +
		`\b(?:move|copy|archive|download|clone)\b.* (?:in)?to\b|\b(?:cp|mv|rsync|clone)(?: +-\S+)* +\S+ +$|` +
		`寫|写|[存移動动製制檔档記记][到入至]|存[為为]|[保儲]存|[追附]加|記錄|记录|建立|[创新]建|新增|生成|產生|[輸输]出|更新)|` +
		`\b(?:read|open|check|review|run|execute|load|use|follow|see|look|scan|summari[sz]e|compare|cd|cat|python3?|bash|node)\b|讀|读|查看|[檢检]查|[執执運运]行|根[據据]|按照|[參参]考`)
	// folderCommand matches the words before a folder's bare name.
	folderCommand = lazyRegexp(`\b(cd|mkdir( -p)?|(folder|directory)( named| called)?) ["'\x60]?$`)
	// asMaterial matches the words before a file from which something else is written.
	asMaterial = lazyRegexp(`(?i)(\b(from|of|about|using|based on|according to)( the| my)?|\b(write|generate|create)\b.* of .* in)\W*$`)
	// ifThere matches a sentence that allows for a file's absence.
	ifThere = lazyRegexp(`(?i)\b(if|unless|whether|ensure|make sure)\b.*\b(exists?|present|missing|available|there is one|needed|any\))|\bcreat(e|ing) it\b|(如果?|若|是否|[確确]保).*(存在|[沒没]有)|不存在`)

	// commandSigns matches a text that tells the model to run something. Its groups take the name of a program that it calls.
	commandSigns = lazyRegexp(`(?m)` + strings.Join([]string{
		`\b(kubectl|systemctl|journalctl|launchctl|osascript|sqlite3|himalaya|powershell|pwsh)\b`,
		`\b(gh) (?:pr|issue|api|run|repo)\b|\b(gog) (?:gmail|calendar)\b|\b(uv) run\b|\b(docker) (?:ps|compose|run|exec|logs)\b|\b(openclaw) (?:cron|status|doctor|update|gateway|message)\b`,
		`\b(?:[Rr]un|[Ee]xecute)(?::? \x60([a-z][\w-]+)[ \x60]|: ([a-z][\w-]+) [^\n]*--\w)`,
		`(?:/[\w-]+|\b[a-z][\w-]*)\.(?:sh|py|mjs|ps1)\b|\b(?:curl|wget) +["'§-]|\x60{3}(?:ba|z)?sh\b`,
		`(?i)\b(?:run|execute|exec)\b:?\s*(?:the |this |these )?(?:following )?(?:\x60|~?\.{0,2}/\w|(?:shell |bash |python )?(?:commands?|scripts?)\b|[^\n]{0,20}\.[jt]s\b)`,
		`\b(?:python3?|node|bash|sh|npx|bun|cd|cat|ls|df|du|rm|mkdir|grep|ssh|rsync) +(?:-\w|["']?(?:~|\.{0,2})/|\S+\.[jt]s\b)`,
		`\b(?:git (?:-C|pull|push|commit|status|log|add|fetch|clone)|npm (?:run|test|install|audit)|commit (?:\w+ ){0,3}and push|use (?:exec|bash|the shell))\b`,
		`[執执運运実]行.{0,8}(?:腳本|脚本|命令|指令)|(?:スクリプト|コマンド)を実行`,
	}, "|"))
	// anyShellHas matches what needs no program of that name: a shell's own commands, and the name under which python3 is often meant.
	anyShellHas = lazyRegexp(`^(cd|source|export|set|for|if|while|eval|exec|command|python)$`)
	searchSigns = lazyRegexp(`(?i)\b(web|tavily|brave)[_ ]search|\bsearch (the )?(web|internet|online|news)\b|\bsearch for\b.*\b(news|online|web|latest)\b|(網路|网络|上網|上网|聯網|联网)搜|搜[尋索].*(新聞|新闻|最新)`)

	// callForm matches a name that the text tells the model to use. The noun, if there is one, says what kind of thing it is.
	callForm = lazyRegexp(`(?i)(?P<verb>\b(?:use|using|call|invoke|via|run|execute|with|through|follow|load|ask|tell|have|to)\b:? (?:the |my |your )?|[用叫過过行給给讓让] ?)+` +
		`(?:(?P<before>skill|tool|plugin|agent|技能|工具|插件)[:：]? ?)?(?P<mark>` + marks + `)(?P<name>[a-z][\w-]*)` + marks +
		`(?: ?(?P<after>(?:skill|tool|plugin|MCP|agent)\b|技能|工具|插件|代理|智能[體体])|(?P<data>[=/]|\.\w| ?(?:field|column|key|table|value|format|variable|param|as\b|for names|字段|欄位|[參参][數数])))?`)
	// A bare name may be a tool's after a callVerb, and an agent's after an askVerb.
	callVerb = lazyRegexp(`(?i)^(use|using|call|invoke|via|[用叫過过])`)
	askVerb  = lazyRegexp(`(?i)^(ask|tell|[叫給给讓让])`)
	// vague matches what stands where a name would, and names nothing to look for.
	vague = lazyRegexp(`(?i)^(an?|any|the|this|that|each|every|some|no|one|new|same|right|best|great|proper|correct|appropriate|relevant|available|following|` +
		`openclaw|ai|llm|cli|web|file|shell|fetch|search|memory|coding|user|travel|estate|insurance|\w+_case)$`)
	// ownTool matches those of OpenClaw's tools that have no counterpart, by name or by what they do. Its groups take the words.
	ownTool = lazyRegexp(`(?i)\b((?:sessions?_(?:send|spawn|list|history|status|yield)|agents_list|image_generate|feishu_(?:doc|wiki|drive|bitable|chat|im|task|calendar)\w*))\b|` +
		`\b(browser|message|canvas|nodes|cron|gateway|tts|image|subagents)` + marks + ` ?(?:tool\b|工具|[( ,]*action ?[=:])|\b(message[ ._]send)\b|` +
		`\b(?:use|using|open|launch) (?:the |a |your )?(browser)(?:[.,]|$| (?:to|and|at|on)\b)|(?:用|打[開开]) ?(browser|message|瀏覽器|浏览器|[消訊]息工具)|` +
		`(?:\b(?:spawn|start|launch|use|delegate)\b[^.\n]{0,20}|[用動动生給给發发][一個个 ]*)(sub-?agent|子 ?(?:代理|agent|智能[體体]))|(session ?(?:history|[歷历]史))`)
	// sendSigns matches a text that has the model send its result to a person.
	sendSigns = lazyRegexp(`(?i)\b(send|notify|alert|tell|message|ping) (me|the user)\b|\b(send|post|notify)\b[^.\n]*\b(telegram|discord|whatsapp|slack|feishu|to me)\b|` +
		`(通知|告[訴诉]|[發发送][給给])(我|用[戶户])|[發发推]送?到 ?(telegram|discord|slack|[飛飞][書书]|微信)`)

	reminderSigns  = lazyRegexp(`(?i)\b(remind(er)?|time to|don't forget)\b|^\W*(say|send|reply|tell me)\b[^\n]*["“:]|提醒|リマインド|⏰`)
	judgementSigns = lazyRegexp(`(?i)\b(summar\w+|analy[sz]\w+|review|check|search|find|decide|draft|generate|translate)\b|總結|总结|分析|檢查|检查|搜|整理`)
	conditionSigns = lazyRegexp(`(?i)\b(if|whether|unless|only when|NO_REPLY|HEARTBEAT_OK)\b|如果|若|否[則则]`)

	// accountUse matches the use of an account, or of a skill by its Chinese description, which takes more than the web. Its groups take the name.
	accountUse = lazyRegexp(`(?i)(?:\b(?:check|read|scan|review|summari[sz]e|triage|list|look at|is on|update)\b(?:[^.\n]{0,25}\b(?:my|our|unread))? |` +
		`(?:查[看詢询]?|[讀读]取?|整理|總結|总结)(?:一下|我|[今明][天日]|的|未[讀读]|新| )*)((?:e-?mail|gmail|inbox|calendar|[郵邮][件箱]|信箱|日[曆历]|行事曆))s?(?:$|[^\w/.-]|\.(?:\s|$))|` +
		`\b(?:my|in|into|to|from) (?-i:(Notion|Jira|Trello|Todoist|Google (?:Drive|Sheets?|Docs?|Calendar)))\b(?:[^']|$)|([飛飞][書书](?:知[識识][庫库]|文[檔档]|多[維维]表格))|[使調调]用(\p{Han}{2,6}(?:技能|插件))`)
	// term matches a word or a run of Han characters that may tell what a text is about, once filler is taken out.
	term   = lazyRegexp(`[a-z0-9]{4,}|\p{Han}+`)
	filler = lazyRegexp(`\b(with|when|what|this|that|from|your|about|user|skill|today|daily|give|tell|check)s?\b|[的我請请和了]|[今每][天日]|查[詢询看]|[獲获]取|生成|使用|用[戶户]|技能`)
)

// asked returns a text less what it does not ask of the model, and less its addresses.
func asked(text string) string {
	return notAsked().ReplaceAllString(webAddress().ReplaceAllString(text, elided), "$1 ")
}

// mentions are the files and folders that a text names.
type mentions struct {
	// needed must be there before a run. The job makes the optional ones, or does without them.
	needed, optional []string
	// others are the remaining words with a slash, any of which may be a folder that the job works in.
	others []string
}

func mentionsIn(text string) mentions {
	var m mentions
	var made []string
	for _, sentence := range sentenceEnd().Split(strings.ReplaceAll(text, "e.g. ", "such as "), -1) {
		// before is the sentence so far, less its paths, whose names could pass for verbs.
		before, done, mayLack := "", 0, ifThere().MatchString(sentence)
		for _, at := range word().FindAllStringIndex(sentence, -1) {
			path := strings.TrimRight(strings.TrimLeft(sentence[at[0]:at[1]], ">"), ".")
			if strings.HasPrefix(path, "**") {
				path = strings.Trim(path, "*")
			}
			isPath := pathForm().MatchString(path) && !notAPath().MatchString(path)
			if !isPath && !strings.Contains(path, "/") && !folderCommand().MatchString(sentence[max(0, at[0]-nearBytes):at[0]]) {
				continue
			}
			// Chinese has no spaces, so a verb may be part of the name's word.
			glued := strings.TrimSuffix(path, strings.TrimLeftFunc(path, isHan))
			before += sentence[done:at[0]+strings.Index(sentence[at[0]:], path)] + glued
			optional := makes(before) || mayLack && !script().MatchString(path)
			before, done = before[max(0, len(before)-maxErrandBytes):]+elided, at[1]
			if optional {
				made = append(made, strings.TrimPrefix(path, "./")+"/")
			}
			switch {
			case !isPath:
				m.others = append(m.others, path)
			case optional:
				m.optional = append(m.optional, path)
			default:
				m.needed = append(m.needed, path)
			}
		}
	}
	// A job that makes a file also makes the folders that lead to it.
	m.needed = slices.DeleteFunc(m.needed, func(path string) bool {
		prefix := strings.TrimSuffix(strings.TrimPrefix(path, "./"), "/") + "/"
		return slices.ContainsFunc(made, func(other string) bool { return strings.HasPrefix(other, prefix) })
	})
	return m
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// makes reports whether the words before a path say that the job writes there.
func makes(before string) bool {
	for _, match := range slices.Backward(verb().FindAllStringSubmatch(before, -1)) {
		if match[1] == "" {
			return match[2] != "" && !asMaterial().MatchString(before)
		}
	}
	return false
}

// call is a name that a text tells the model to use.
type call struct {
	name string
	// kind is skill, tool, plugin, mcp or agent, or "" for whoever is asked or told something.
	kind string
}

func callsIn(text string) (calls []call) {
	kinds := strings.NewReplacer("技能", "skill", "工具", "tool", "插件", "plugin", "代理", "agent", "智能體", "agent", "智能体", "agent")
	for _, match := range callForm().FindAllStringSubmatch(text, -1) {
		part := func(name string) string { return match[callForm().SubexpIndex(name)] }
		name, noun := part("name"), part("after")
		// A name after its noun must look like one, as it does not in "use the skill to".
		if noun == "" && (part("mark") != "" || strings.ContainsAny(name, "-_")) {
			noun = part("before")
		}
		// Tools have names in lower case, and only theirs are joined by underscores.
		isLower := name == strings.ToLower(name)
		if noun == "" && isLower && strings.Contains(name, "_") && callVerb().MatchString(part("verb")) {
			noun = "tool"
		}
		kind := kinds.Replace(strings.ToLower(noun))
		var isCall bool
		switch kind {
		case "":
			isCall = askVerb().MatchString(part("verb")) || strings.EqualFold(part("before"), "agent")
		case "agent":
			isCall = true
		default: // Work is handed "to" an agent, but a text may well refer "to" a tool that it does not use.
			isCall = !strings.HasPrefix(strings.ToLower(part("verb")), "to") && (isLower || kind != "tool")
		}
		if isCall && !vague().MatchString(name) && part("data") == "" {
			calls = append(calls, call{name, kind})
		}
	}
	return calls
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

// namesWord reports whether a text has this name as a whole word, or as the first part of a tool's name.
func namesWord(text, name string) bool {
	return regexp.MustCompile(`(?i)(^|[^\w-])` + regexp.QuoteMeta(name) + `($|_|[^\w-])`).MatchString(text)
}

// namesSkill reports whether a text names the skill. An ordinary word counts only where it is used as a name:
// beside the word "skill", after "use", as a command, or with a capital inside a sentence.
func namesSkill(text, name string) bool {
	if !strings.Contains(strings.ToLower(text), strings.ToLower(name)) {
		return false
	}
	quoted := `(?i:` + regexp.QuoteMeta(name) + `)`
	capital := regexp.QuoteMeta(strings.ToUpper(string([]rune(name)[:1]))) + `(?i:` + regexp.QuoteMeta(string([]rune(name)[1:])) + `)`
	form := `(^|[^\w-])` + quoted + marks + `((, | and )[\w-]+)* ?((?i: skills?)\b|技能)|` +
		`(((?i:\bskills?[/:]? ?|\b(use|using|run) )|用 ?|(^|\s)[/$\[])` + marks + quoted + `|(\w |\p{Han} ?)` + capital + `)($|[^\w-])`
	return namesWord(text, name) && strings.ContainsAny(name, "-_") || regexp.MustCompile(form).MatchString(text)
}

// termsOf returns the words of a text in the singular, and its pairs of Han characters, each once.
func termsOf(text string) (terms []string) {
	for _, run := range term().FindAllString(filler().ReplaceAllString(strings.ToLower(text), " "), -1) {
		runes := []rune(run)
		if !isHan(runes[0]) {
			terms = append(terms, strings.TrimSuffix(run, "s"))
		}
		for i := 1; i < len(runes) && isHan(runes[0]); i++ {
			terms = append(terms, string(runes[i-1:i+1]))
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// shared counts the terms that two texts have in common.
func shared(a, b []string) int {
	return len(slices.DeleteFunc(slices.Clone(a), func(term string) bool { return !slices.Contains(b, term) }))
}

// isErrand reports whether a text seems to ask for no judgement.
func isErrand(text string) bool {
	return len(text) <= maxErrandBytes && !judgementSigns().MatchString(text) && !conditionSigns().MatchString(text)
}

func isReminder(text string) bool { return isErrand(text) && reminderSigns().MatchString(text) }
