package page

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/prompts"
)

const (
	// maxDataDepth bounds how deep in structured data a product or an offer is looked for.
	maxDataDepth = 6
	// maxLinkedData is the longest JSON-LD script that is read, in bytes.
	maxLinkedData = 1 << 20
	// maxName is the longest name or currency, in characters.
	maxName = 200
)

// Product is what a page says of its product in JSON-LD or microdata. What it does not say is nil or "".
// Of several offers, Price is the lowest that is in stock, or else the lowest.
type Product struct {
	Name     string   `expr:"name" json:"name"`
	Price    *float64 `expr:"price" json:"price"`
	Currency string   `expr:"currency" json:"currency"`
	InStock  *bool    `expr:"inStock" json:"inStock"`
}

// product returns the first product that has an offer, or else the first that has a name, or nil.
func (d *document) product() *Product {
	var found []Product
	for _, script := range d.linkedData {
		if script.FirstChild != nil && len(script.FirstChild.Data) <= maxLinkedData && d.ctx.Err() == nil {
			found = append(found, linkedProducts(script.FirstChild.Data)...)
		}
	}
	const maxItems = 8
	for _, item := range d.items[:min(len(d.items), maxItems)] {
		found = append(found, itemProduct(item))
	}
	place := slices.IndexFunc(found, func(p Product) bool { return p.Price != nil || p.InStock != nil })
	if place < 0 {
		place = slices.IndexFunc(found, func(p Product) bool { return p.Name != "" })
	}
	if place < 0 {
		return nil
	}
	p := found[place]
	p.Name, p.Currency = oneLine(p.Name), oneLine(p.Currency)
	return &p
}

func oneLine(text string) string {
	var out textWriter
	out.write(html.UnescapeString(text))
	return plain.Cut(out.text.String(), maxName)
}

// addLine returns a page's text with a line for its product, which may be nil, in front.
func (p *Product) addLine(text string) string {
	if p == nil {
		return text
	}
	facts := []string{p.Name}
	if p.Price != nil {
		facts = append(facts, strings.TrimSpace(strconv.FormatFloat(*p.Price, 'f', -1, 64)+" "+p.Currency))
	}
	switch {
	case p.InStock == nil:
	case *p.InStock:
		facts = append(facts, prompts.Phrase("productInStock"))
	default:
		facts = append(facts, prompts.Phrase("productOutOfStock"))
	}
	line := prompts.Phrase("productLine", strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", "))
	return strings.TrimSpace(line + "\n\n" + text)
}

// add takes in one more offer.
func (p *Product) add(offer Product) {
	inStock := func(p Product) bool { return p.InStock != nil && *p.InStock }
	isBetter := inStock(offer) && !inStock(*p) || inStock(offer) == inStock(*p) && p.Price != nil && offer.Price != nil && *offer.Price < *p.Price
	if offer.Price != nil && (p.Price == nil || isBetter) {
		p.Price, p.Currency = offer.Price, cmp.Or(offer.Currency, p.Currency)
	}
	p.Currency = cmp.Or(p.Currency, offer.Currency)
	if p.InStock == nil || inStock(offer) {
		p.InStock = offer.InStock
	}
}

// term returns a schema.org name without its address or prefix, in lower case.
func term(name string) string {
	name = strings.TrimRight(strings.TrimSpace(name), "/")
	return strings.ToLower(name[strings.LastIndexAny(name, "/:#")+1:])
}

func isProductType(types string) bool {
	for name := range strings.FieldsSeq(types) {
		if slices.Contains([]string{"product", "productgroup", "individualproduct", "productmodel"}, term(name)) {
			return true
		}
	}
	return false
}

// availability reports whether a thing can be had now, or returns nil for a term that does not say.
func availability(name string) *bool {
	switch strings.NewReplacer(" ", "", "_", "").Replace(term(name)) {
	case "instock", "limitedavailability", "onlineonly", "instoreonly", "madetoorder":
		return new(true)
	case "outofstock", "soldout", "discontinued", "backorder", "preorder", "presale", "reserved":
		return new(false)
	}
	return nil
}

// price reads a number as shops write it, such as "1,299.00", "39,90" or "NT$ 14,380". It returns nil for anything else.
func price(text string) *float64 {
	text = strings.TrimFunc(text, func(r rune) bool { return !isDigit(r) && r != '.' })
	text = strings.Trim(strings.Join(strings.Fields(text), ""), "'")
	if comma := strings.LastIndexByte(text, ','); comma > strings.LastIndexByte(text, '.') && len(text)-comma <= 3 {
		text = strings.ReplaceAll(text[:comma], ".", "") + "." + text[comma+1:]
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	if err != nil {
		return nil
	}
	return &value
}

// linkedData is the things in one JSON-LD script.
type linkedData struct {
	products []gjson.Result
	byID     map[string]gjson.Result
}

func linkedProducts(source string) []Product {
	data := linkedData{byID: map[string]gjson.Result{}}
	data.collect(gjson.Parse(source[max(strings.IndexAny(source, "[{"), 0):]), maxDataDepth)
	const maxProducts = 8
	var products []Product
	for _, thing := range data.products[:min(len(data.products), maxProducts)] {
		p := Product{Name: scalar(thing.Get("name"))}
		data.addOffers(&p, thing, maxDataDepth)
		products = append(products, p)
	}
	return products
}

// collect finds the things that a page is about. The products in a list, or in a review, are not among them.
func (l *linkedData) collect(value gjson.Result, depth int) {
	if depth == 0 {
		return
	}
	for _, thing := range value.Array() {
		if thing.IsArray() {
			l.collect(thing, depth-1)
			continue
		}
		if id := thing.Get(`\@id`).Str; id != "" {
			l.byID[id] = thing
		}
		if slices.ContainsFunc(thing.Get(`\@type`).Array(), func(t gjson.Result) bool { return isProductType(t.Str) }) {
			l.products = append(l.products, thing)
		}
		l.collect(thing.Get(`\@graph`), depth-1)
		l.collect(thing.Get("mainEntity"), depth-1)
	}
}

// addOffers takes in a thing's offers and those of its variants. An offer that stands elsewhere is taken in once.
func (l *linkedData) addOffers(p *Product, thing gjson.Result, depth int) {
	if depth == 0 {
		return
	}
	for _, inner := range append(thing.Get("offers").Array(), thing.Get("hasVariant").Array()...) {
		id := inner.Get(`\@id`).Str
		if elsewhere, ok := l.byID[id]; ok {
			inner = elsewhere
			delete(l.byID, id)
		}
		specification := first(inner.Get("priceSpecification"))
		offer := Product{
			Price:    price(cmp.Or(scalar(inner.Get("price")), scalar(inner.Get("lowPrice")), scalar(specification.Get("price")))),
			Currency: cmp.Or(scalar(inner.Get("priceCurrency")), scalar(specification.Get("priceCurrency"))),
			InStock:  availability(scalar(inner.Get("availability"))),
		}
		l.addOffers(&offer, inner, depth-1)
		p.add(offer)
	}
}

func first(value gjson.Result) gjson.Result {
	if value.IsArray() {
		return value.Get("0")
	}
	return value
}

// scalar returns a property's value, which JSON-LD may wrap in a list or an object.
func scalar(value gjson.Result) string {
	if value = first(value); value.IsObject() {
		return cmp.Or(value.Get(`\@value`).String(), value.Get(`\@id`).String())
	}
	return value.String()
}

// itemProduct reads an item of microdata: a product, or one of its offers.
func itemProduct(item *html.Node) Product {
	var own Product
	var offers []Product
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		for child := range n.ChildNodes() {
			properties := strings.Fields(attribute(child, "itemprop"))
			has := func(name string) bool { return slices.Contains(properties, name) }
			switch {
			case hasAttribute(child, "itemscope"):
				if has("offers") || has("hasVariant") || has("priceSpecification") {
					offers = append(offers, itemProduct(child))
				}
			case has("name"):
				own.Name = cmp.Or(own.Name, itemValue(child))
			case has("priceCurrency"):
				own.Currency = itemValue(child)
			case has("availability"):
				own.InStock = availability(itemValue(child))
			case (has("price") || has("lowPrice")) && own.Price == nil:
				own.Price = price(itemValue(child))
			default:
				walk(child)
			}
		}
	}
	walk(item)
	for _, offer := range offers {
		own.add(offer)
	}
	return own
}

func itemValue(n *html.Node) string {
	if n.DataAtom == atom.Link || n.DataAtom == atom.A && attribute(n, "itemprop") == "availability" {
		return cmp.Or(attribute(n, "href"), attribute(n, "content"))
	}
	return cmp.Or(attribute(n, "content"), attribute(n, "value"), plainText(n))
}
