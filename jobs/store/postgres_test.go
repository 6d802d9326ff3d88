package store

import "testing"

func TestAPasswordIsNeverTakenForAHostOrADatabase(t *testing.T) {
	for password, valid := range map[string]bool{"p@ss/word": false, "123/word": false, "p%40ss%2Fword": true} {
		config, err := postgres{url: "postgres://user:" + password + "@localhost/db"}.config()
		if (err == nil) != valid || valid && config.Password != "p@ss/word" {
			t.Errorf("%s: got %v", password, err)
		}
	}
}
