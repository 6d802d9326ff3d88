package edit

import "testing"

func TestATokenIsToldFromAnOrdinaryAddress(t *testing.T) {
	for address, want := range map[string]bool{
		"https://cal.example/ical/me/private-0a1b2c3d4e5f60718293a4b5c6d7e8f9/basic.ics": true,
		"https://api.example/v1?q=a&access_token=abcdef":                                 true,
		"https://api.example/v1?key=abc123xyz":                                           true,
		"https://me:hunter2@nas.example/":                                                true,

		"https://api.example/v1?key=${NEWS_KEY}":                          false,
		"https://me:${PASSWORD}@nas.example/${A_VERYLONGNAME2026TOKEN0}":  false,
		"https://news.example/2027/01/markets-rise-on-q4-2026-results":    false,
		"https://news.example/rss?keyword=semiconductors&monkey=capuchin": false,
		"https://video.example/channel/UC0a1b2c3d4e5f6g7h8i9j0k":          false,
		"#general": false,
		"":         false,
	} {
		if got := holdsToken(address); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestAPrivateAddressIsOneThatWasNotAccepted(t *testing.T) {
	for address, want := range map[string]bool{
		"http://192.168.1.2/": true, "http://[::1]:80/": true, "http://nas/": true, "http://NAS.local./": true, "http://a.example@10.0.0.1/": true,
		"https://news.example/": false, "http://203.0.113.7/": false, "http://printer.lan:631/": false,
	} {
		if got := isPrivate(address, []string{"printer.lan"}); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}
