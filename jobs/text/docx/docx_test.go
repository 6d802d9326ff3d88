package docx

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

// pack makes a document of the names and contents of its parts, in turn.
func pack(t *testing.T, parts ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(parts); i += 2 {
		part, err := archive.Create("word/" + parts[i] + ".xml")
		assert.NoError(t, err)
		_, err = io.WriteString(part, `<w:root xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">`+parts[i+1]+`</w:root>`)
		assert.NoError(t, err)
	}
	assert.NoError(t, archive.Close())
	return data.Bytes()
}

func el(name string, content ...string) string {
	return "<w:" + name + ">" + strings.Join(content, "") + "</w:" + name + ">"
}

func run(text string) string       { return el("r", el("t", text)) }
func paragraph(text string) string { return el("p", run(text)) }

func TestText(t *testing.T) {
	cell := func(text string) string { return el("tc", paragraph(text)) }
	box := el("txbxContent", paragraph("boxed"))
	for name, c := range map[string]struct{ body, want string }{
		"runs and paragraphs": {el("p", run("違約金為"), run("百分之十五")) + "\n" + paragraph("A &amp; B"), "違約金為百分之十五\nA & B"},
		"tabs and breaks":     {el("p", run("a"), el("r", "<w:tab/>"), run("b"), el("r", "<w:br/>"), run("c"), "<w:noBreakHyphen/>", run("d")), "a\tb\nc-d"},
		"tab stops":           {paragraph("a") + el("p", el("pPr", el("tabs", "<w:tab/>")), run("b")), "a\nb"},
		"tracked changes":     {el("p", run("pay "), el("del", run("10")), el("moveFrom", run("now")), el("ins", run("15"))), "pay 15"},
		"a field":             {el("p", el("r", el("instrText", "PAGE")), run("3")), "3"},
		"a text box":          {el("p", run("a"), el("Choice", box), el("Fallback", box), run("b")), "a\nboxed\nb"},
		"a pronunciation":     {el("p", el("ruby", el("rt", run("ㄗˋ")), el("rubyBase", run("字")))), "字"},
		"a table": {
			paragraph("Fees") + el("tbl", el("tr", cell("a"), el("tc", "<w:p/>"), cell("c")), el("tr", el("tc", paragraph("d"), paragraph("e")), cell("f"))) + paragraph("End"),
			"Fees\na |  | c\nd e | f\nEnd",
		},
		"a table in a table": {el("tbl", el("tr", el("tc", el("tbl", el("tr", cell("a"), cell("b")))), cell("c"))), "a | b | c"},
		"nothing":            {"<w:p/>", ""},
	} {
		got, err := Text(pack(t, "document", c.body))
		assert.NoError(t, err)
		assert.Equal(t, name, got, c.want)
	}
}

func TestNotesAndHeadersFollowTheBody(t *testing.T) {
	got, err := Text(pack(t,
		"footnotes", `<w:footnote w:type="separator" w:id="0"><w:p/></w:footnote><w:footnote w:id="1">`+paragraph("Before tax.")+`</w:footnote>`,
		"comments", `<w:comment w:id="1">`+paragraph("Too high?")+`</w:comment>`,
		"header1", paragraph("Draft"), "header2", paragraph("Draft"), "styles", paragraph("unseen"),
		"document2", el("p", run("15%"), `<w:footnoteReference w:id="1"/><w:commentReference w:id="1"/>`)))
	assert.NoError(t, err)
	assert.Equal(t, "text", got, "15%[^1][^comment1]\n\n[^1]: Before tax.\n\n[^comment1]: Too high?\n\nDraft")
}

// claiming makes a document whose body has a stated size that is not its own.
func claiming(t *testing.T, size uint64) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	body := paragraph("text")
	part, err := archive.CreateRaw(&zip.FileHeader{Name: "word/document.xml", CompressedSize64: uint64(len(body)), UncompressedSize64: size})
	assert.NoError(t, err)
	_, err = io.WriteString(part, body)
	assert.NoError(t, err)
	assert.NoError(t, archive.Close())
	return data.Bytes()
}

func TestWhatIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"no archive":          {[]byte("hello"), "not a Word document"},
		"no body":             {pack(t, "styles", ""), "not a Word document"},
		"broken markup":       {pack(t, "document", "<w:p>"), "damaged"},
		"endless nesting":     {pack(t, "document", strings.Repeat("<a>", maxDepth)+strings.Repeat("</a>", maxDepth)), "damaged"},
		"a password":          {[]byte(compoundFile + "…"), "password"},
		"too large":           {claiming(t, maxUnpacked+1), "more than 32 MiB"},
		"larger than it says": {claiming(t, 5), "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Text(c.data)
			assert.Contains(t, fmt.Sprint(err), c.want)
		})
	}
}
