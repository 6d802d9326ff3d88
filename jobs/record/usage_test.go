package record_test

import (
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/record"
)

func TestASumsCostIsUnknownOnlyIfNoPartHasAPrice(t *testing.T) {
	priced, unpriced := record.NewUsage(100, 40, 10, 0, 0.5), record.NewUsage(20, 0, 2, 22, 0)
	for name, test := range map[string]struct {
		sum    record.Usage
		tokens int
		cost   *float64
	}{
		"both priced": {priced.Plus(priced), 220, new(1.0)},
		"one priced":  {priced.Plus(unpriced), 132, new(0.5)},
		"none priced": {unpriced.Plus(unpriced), 44, nil},
	} {
		assert.Equal(t, name+": tokens", test.sum.Tokens(), test.tokens)
		assert.Equal(t, name+": cost", test.sum.CostUSD, test.cost)
	}
}
