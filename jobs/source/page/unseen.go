package page

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/text/plain"
)

const (
	// maxGlance is how many bytes of text are enough to tell that a page has content.
	maxGlance = 1500
	// maxPlaceholder is the longest line, in characters, that can be a placeholder.
	maxPlaceholder = 200
	// maxBesideSignIn is how many bytes of other words a sign-in page can have.
	maxBesideSignIn = 300
	// maxRefreshDelay is the longest wait, in seconds, after which a refresh still counts as a redirect.
	maxRefreshDelay = 10
)

// glance is the start of a page's plain text, which tells whether this is the page at all.
type glance struct {
	// all leaves out only consent banners, and content the menus too.
	all, content string
}

func (d *document) glance() glance {
	return glance{
		all:     d.opening(d.root, nil),
		content: d.opening(d.root, func(n *html.Node) bool { return d.isMenu(n, inPage) }),
	}
}

// opening returns the first words under n, about maxGlance bytes of them, outside the elements to skip, which may be nil.
func (d *document) opening(n *html.Node, skip func(*html.Node) bool) string {
	var out textWriter
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		for child := n.FirstChild; child != nil && out.text.Len() < maxGlance; child = child.NextSibling {
			switch {
			case child.Type == html.TextNode:
				out.write(child.Data)
			case child.Type != html.ElementNode, d.ctx.Err() != nil, d.unreachable[child], d.banners[child], skip != nil && skip(child):
			case child.DataAtom == atom.Img:
				out.write(attribute(child, "alt"))
			case child.DataAtom == atom.Input:
				out.write(inputWords(child))
			default:
				out.separate(gapAround(child.DataAtom))
				walk(child)
				out.separate(gapAround(child.DataAtom))
			}
		}
	}
	walk(n)
	return out.text.String()
}

// placeholder matches a line that stands in for a page until its scripts have run.
var placeholder = regexp.MustCompile(`(?i)^\PL*(?:` +
	`(?:(?:now |page |app |content )?(?:is )?(?:loading|fetching|initiali[sz]ing)(?: (?:the |your )?\pL+){0,2}(?:\.\.|…|,? please wait)|(?:now )?loading|please wait|checking your browser[\pL .-]*|just a moment|one moment(?:,? please)?|` +
	`(?:頁面|页面|資料|数据|內容|内容)?(?:正在)?(?:努力)?(?:載入|载入|加載|加载|讀取|读取)(?:資料|数据|商品|內容|内容)?中?|[請请]稍[候後后等]|読み込み中|로딩 ?중|chargement(?: en cours)?|wird geladen|cargando|carregando|caricamento)\PL*)+$|` +
	`^\PL*\{\{ ?[\w$.]+[^{}]*\}\}\PL*$|` + // A template that a script has yet to fill.
	`(?:enabl|turn on|activ|requir|need|without|啟用|启用|開啟|开启|需要).{0,40}javascript|javascript.{0,40}(?:enabl|disabl|requir|turned off|not available|aktivier|有効|啟用|启用|禁用|停用)`)

// isPlaceholder reports whether a text says nothing, or only that the page is yet to come.
func isPlaceholder(text string) bool {
	for line := range strings.Lines(text) {
		if !isPlaceholderLine(line) {
			return false
		}
	}
	return true
}

func isPlaceholderLine(line string) bool {
	return utf8.RuneCountInString(line) <= maxPlaceholder && placeholder.MatchString(strings.TrimSpace(line))
}

// waitsForScripts reports whether a page has only placeholders, or the empty element that its scripts fill.
// Around that may stand its menus, its header and a heading.
func (d *document) waitsForScripts(seen glance) bool {
	if isPlaceholder(seen.all) {
		return true
	}
	if !d.hasScript || len(seen.content) >= maxGlance {
		return false
	}
	waits := d.hasEmptyMount
	for line := range strings.Lines(seen.content) {
		waits = waits || isPlaceholderLine(line)
	}
	if !waits {
		return false
	}
	for line := range strings.Lines(d.opening(d.root, d.isAroundContent)) {
		if !isPlaceholderLine(line) && !strings.Contains(d.title, strings.TrimSpace(line)) {
			return false
		}
	}
	return true
}

// isAroundContent reports whether an element is one that a page has before its scripts have brought the content.
func (d *document) isAroundContent(n *html.Node) bool {
	const maxName = 60
	switch {
	case n.DataAtom == atom.A:
		return strings.HasPrefix(attribute(n, "href"), "#") // Such as "Skip to content".
	case n.DataAtom == atom.H1, d.isSiteHeader(n):
		name := d.opening(n, func(inner *html.Node) bool { return inner.DataAtom == atom.A || d.isMenu(inner, inHeader) })
		return len(name) <= maxName && !strings.ContainsFunc(name, isDigit)
	}
	return d.isMenu(n, inPage)
}

// isEmptyMount reports whether an element has nothing in it, and is where the common frameworks put a page.
func isEmptyMount(n *html.Node) bool {
	if !isMain(n) && n.Data != "app-root" && !slices.Contains([]string{"root", "app", "__next", "__nuxt", "___gatsby"}, attribute(n, "id")) {
		return false
	}
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode || child.Type == html.TextNode && strings.TrimSpace(child.Data) != "" {
			return false
		}
	}
	return true
}

// isSignIn reports whether a page asks for a password, or first for the address that goes with one, and has few words beside the form that does.
func (d *document) isSignIn() bool {
	const maxPasswords = 8
	fields := slices.DeleteFunc(slices.Clone(d.passwords[:min(len(d.passwords), maxPasswords)]), func(n *html.Node) bool { return !d.isInContent(n) })
	if len(fields) == 0 {
		return false
	}
	beside := d.opening(d.root, func(n *html.Node) bool {
		switch n.DataAtom {
		case atom.A, atom.Button, atom.Label, atom.Input, atom.Select:
			return n.DataAtom != atom.A || len(plainText(n)) < 40
		case atom.Form:
			return !d.landmarks[n] && slices.ContainsFunc(fields, func(field *html.Node) bool { return encloses(n, field) }) && len(plainText(n)) < 2*maxBesideSignIn
		}
		return d.isMenu(n, inPage) || isMargin(n) && !d.landmarks[n]
	})
	if len(beside) > 2*maxBesideSignIn {
		return false
	}
	// A short page with a box to sign in is told from a sign-in page by what its other words are about.
	lines := strings.Split(strings.ToLower(beside), "\n")
	other := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return speaksOfSigningIn(line) || strings.Contains(strings.ToLower(d.title), line)
	})
	otherText := strings.Join(other, " ")
	if speaksOfSigningIn(strings.ToLower(d.title)) || speaksOfSigningIn(lines[0]) {
		return len(otherText) <= maxBesideSignIn
	}
	return len(other) == 0 || len(other) == 1 && other[0] == lines[0] && len(otherText) <= 30 && !strings.ContainsFunc(otherText, isDigit) && !strings.ContainsAny(otherText, ".。")
}

// asksWhoSignsIn reports whether a field is the first step of a sign-in, which has the password on a page of its own.
func (d *document) asksWhoSignsIn(field *html.Node) bool {
	return (attribute(field, "type") == "email" || strings.HasPrefix(attribute(field, "autocomplete"), "username")) &&
		mentions(strings.ToLower(d.title), "sign in", "sign-in", "log in", "login", "登入", "登录", "ログイン")
}

func speaksOfSigningIn(text string) bool {
	return mentions(text, "sign in", "sign-in", "sign up", "signed out", "log in", "login", "log on", "logged out", "password", "account", "session", "username", "welcome back", "remember me", "©",
		"登入", "登录", "登錄", "密碼", "密码", "帳號", "账号", "ログイン", "로그인", "anmeld", "connexion", "connecter", "iniciar sesión")
}

// isInContent reports whether an element is in view, and in no menu or margin.
func (d *document) isInContent(n *html.Node) bool {
	for ; n != nil && n.Type == html.ElementNode; n = n.Parent {
		if d.unreachable[n] || isHidden(n.DataAtom, n.Attr) || !d.landmarks[n] && (isNavigation(n) || isMargin(n)) {
			return false
		}
	}
	return true
}

func isRefresh(meta *html.Node) bool {
	return strings.EqualFold(strings.TrimSpace(attribute(meta, "http-equiv")), "refresh")
}

// refreshValue matches the delay and the address of a refresh.
var refreshValue = regexp.MustCompile(`(?is)^\s*(\d*)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?['"]?([^'"]*)`)

// refresh returns where the page at once sends its reader. One for browsers without scripts counts only if there is nothing else to see.
func (d *document) refresh(nothingToSee bool) string {
	metas := d.refreshes
	if nothingToSee {
		for _, noscript := range d.noscripts {
			for z := html.NewTokenizer(strings.NewReader(plain.Cut(plainText(noscript), maxGlance))); z.Next() != html.ErrorToken; {
				if token := z.Token(); token.DataAtom == atom.Meta && isRefresh(&html.Node{Attr: token.Attr}) {
					metas = append(metas, &html.Node{Attr: token.Attr})
				}
			}
		}
	}
	if len(metas) == 0 {
		return ""
	}
	match := refreshValue.FindStringSubmatch(attribute(metas[0], "content"))
	if match == nil {
		return ""
	}
	if delay, _ := strconv.Atoi(match[1]); delay > maxRefreshDelay || !d.base.LeadsAway(match[2]) {
		return ""
	}
	return d.base.WithSecretPath(false).Resolve(match[2])
}
