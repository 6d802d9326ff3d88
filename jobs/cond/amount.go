package cond

import (
	"reflect"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
)

// maxBeside is how many bytes on either side of the digits can bear on their meaning.
const maxBeside = 40

var (
	// figure matches digits with their separators. A space is one only before a group of three.
	figure = regexp.MustCompile(`\d+(?:[.,'’]\d+| \d{3}\b)*`)
	// grouped matches the whole part of a number, in threes or in India's way, with _ for its separator.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:_\d{3})+$|^[1-9]\d?(?:_\d\d)+_\d{3}$`)
	// commaCurrency matches the currencies of places that write 1.299,00.
	commaCurrency = regexp.MustCompile(`(?i)€|₫|₺|₽|R\$|zł|Kč|歐元|欧元|(?:^|\PL)(?:EUR|euros?|BRL|IDR|Rp|VND|đ|TL|kr|DKK|SEK|NOK|PLN|CZK|Ft|lei|ARS|CLP|COP)(?:\PL|$)`)
	// leadingPoint matches the point of ".5", and not that of "Rs.500".
	leadingPoint = regexp.MustCompile(`(?:^|[^\pL.])\.$`)
	// minus matches what stands before a sign, the sign, a gap, and then any currency.
	minus = regexp.MustCompile(`([A-Za-z]|\pL )?([-−–▼↓])( *)(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3})? *$`)
	// scale matches a word for a power of ten, or a unit that starts like one. A letter must touch the digits.
	scale = regexp.MustCompile(`^ ?(?:千[克米瓦卡焦赫]|百分|[十百千]?[萬万]|[十百千萬万]?[億亿]|[百千兆]|(?i:thousand|million|billion|trillion|lakh|crore|mio|mrd|mn|bn)\b)|^(?i:[kmbtw])\b`)
	// doubtfulScale matches what may be a power of ten, or may be a size or the start of a name, as in "$350 千層蛋糕".
	doubtfulScale = regexp.MustCompile(`^ [kKMB](?: |$)|^ ?[十百千萬万億亿]*[百千萬万億亿][^\P{Han}十百千萬万億亿元圓圆塊块台臺新美港日歐欧人起多以左股張张次筆笔件克米瓦卡焦赫分]`)
	// unreadable matches what changes a number in a way that is not read: a fraction, raised cents, more of it in words, a minus after it.
	unreadable = regexp.MustCompile(`^(?:\p{No}| [¼-¾⅐-⅞]|[萬万億亿元塊块]?[一二兩两三四五六七八九半]|-\s*$)`)
	// inBrackets matches an amount that accountants would take for a loss.
	inBrackets = regexp.MustCompile(`^\PL*\([^\pL+−-]*\)\PL*$`)
)

var exponents = map[string]string{
	"百": "e2", "千": "e3", "k": "e3", "thousand": "e3", "萬": "e4", "十萬": "e5", "lakh": "e5",
	"百萬": "e6", "million": "e6", "mio": "e6", "mn": "e6", "千萬": "e7", "crore": "e7", "億": "e8",
	"十億": "e9", "billion": "e9", "mrd": "e9", "bn": "e9", "百億": "e10", "千億": "e11", "萬億": "e12", "trillion": "e12",
}

// moneyExponents are for letters that are units too, as in "5 m".
var moneyExponents = map[string]string{"m": "e6", "b": "e9", "t": "e12"}

// toAmount is the function number(). It gives an int or a float64, or a numeral where those cannot hold the number.
func toAmount(value any) (any, error) {
	if kindOf(reflect.TypeOf(value)) == numberKind {
		return value, nil
	}
	written, err := asText(value)
	if err != nil {
		return nil, err
	}
	text := plain.Line(width.Fold.String(written))
	if _, ok := asNumber(text); ok {
		return keepingDigits(text), nil
	}
	found := figure.FindAllStringIndex(text, 2)
	switch len(found) {
	case 0:
		return nil, message.Error("expression.noNumber", "text", quoted(written))
	case 2:
		return nil, message.Error("expression.severalNumbers", "text", quoted(written))
	}
	start, end := found[0][0], found[0][1]
	a := amount{text[max(start-maxBeside, 0):start], text[start:end], text[end:min(end+maxBeside, len(text))]}
	numeral, ok := a.numeral()
	if _, valid := asNumber(numeral); !ok || !valid {
		return nil, message.Error("expression.ambiguousNumber", "text", quoted(written))
	}
	if n, _ := asNumber(numeral); n.exact().IsInt() {
		return fromInteger(n.exact().Num()), nil
	}
	return toNumber(numeral), nil
}

// amount is a figure, with the text on either side. Its methods report false for what can be read in two ways, or in none.
type amount struct{ before, figure, after string }

func (a amount) numeral() (string, bool) {
	if leadingPoint.MatchString(a.before) {
		a.before, a.figure = strings.TrimSuffix(a.before, "."), "0."+a.figure
	}
	for _, noCents := range []string{",-", ",–", ".-", ".–"} {
		if rest, ok := strings.CutPrefix(a.after, noCents); ok {
			a.figure, a.after = a.figure+noCents[:1]+"00", rest
		}
	}
	sign, signOK := a.sign()
	digits, digitsOK := a.digits()
	exponent, exponentOK := a.exponent()
	return sign + digits + exponent, signOK && digitsOK && exponentOK && !unreadable.MatchString(a.after)
}

func (a amount) sign() (string, bool) {
	match := minus.FindStringSubmatch(a.before)
	if match == nil {
		return "", !inBrackets.MatchString(a.before + a.after)
	}
	word, sign, spaced := match[1], match[2], match[3] != ""
	switch {
	case sign == "▼" || sign == "↓" || sign == "−":
		return "-", true
	case spaced: // It is a dash in "Lamp - $5".
		return "", strings.HasSuffix(word, " ")
	}
	return "-", word == "" || strings.HasSuffix(word, " ") // It may be a hyphen in "A-5".
}

// digits returns the figure without its grouping, and with a point for its decimal separator.
func (a amount) digits() (string, bool) {
	last := strings.LastIndexAny(a.figure, ".,")
	if last < 0 || strings.Count(a.figure, a.figure[last:last+1]) > 1 {
		return ungroup(a.figure)
	}
	whole, comma, fraction := a.figure[:last], a.figure[last] == ',', a.figure[last+1:]
	if digits, mayGroup := ungroup(a.figure); mayGroup {
		// "1,299" and "1.299" are read in the English way, unless the currency speaks against it.
		if comma {
			return digits, !commaCurrency.MatchString(a.after)
		}
		return a.figure, !commaCurrency.MatchString(a.before + " " + a.after)
	}
	digits, ok := ungroup(whole)
	if comma && digits == whole && whole != "0" && len(fraction) > 2 { // as in "1,2345"
		return "", false
	}
	return digits + "." + fraction, ok
}

// ungroup takes the separators out of a whole number. They must be of one kind, and in the right places.
func ungroup(whole string) (string, bool) {
	separators := strings.TrimFunc(whole, unicode.IsDigit)
	if separators == "" {
		return whole, true
	}
	marked := strings.ReplaceAll(whole, string([]rune(separators)[0]), "_")
	return strings.ReplaceAll(marked, "_", ""), grouped.MatchString(marked)
}

func (a amount) exponent() (string, bool) {
	if doubtfulScale.MatchString(a.after) {
		return "", false
	}
	written := strings.TrimSpace(scale.FindString(a.after))
	word := strings.NewReplacer("万", "萬", "亿", "億").Replace(strings.ToLower(written))
	if exponent, ok := exponents[word]; ok {
		return exponent, true
	}
	isMoney := strings.ContainsFunc(a.before+a.after, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	if exponent, ok := moneyExponents[word]; ok && isMoney {
		return exponent, true
	}
	// Each of these is a large number to some readers, and a unit or another number to others.
	return "", written != "M" && written != "B" && written != "w" && written != "兆"
}
