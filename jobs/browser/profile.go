package browser

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const profilePrefix = "profile-"

// preferences switch off what no flag does: connections made ahead of need, the
// handling of forms and passwords, and the opening of other programs.
const preferences = `{
	"net": {"network_prediction_options": 2},
	"alternate_error_pages": {"enabled": false},
	"autofill": {"profile_enabled": false, "credit_card_enabled": false},
	"credentials_enable_service": false,
	"profile": {"password_manager_leak_detection": false},
	"safebrowsing": {"enabled": false},
	"translate": {"enabled": false},
	"plugins": {"always_open_pdf_externally": true},
	"webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
	"policy": {"url_blocklist": ["mailto:*", "news:*", "snews:*"]}
}`

// profile is one browser's folder. It is locked for as long as the process that made it lives.
type profile struct {
	dir  string
	lock *flock.Flock
}

func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func newProfile(parent string) (*profile, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	// The parent's lock keeps a sweep from finding the folder before it has its own.
	making := folderLock(parent)
	if err := making.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = making.Unlock() }()

	dir, err := os.MkdirTemp(parent, profilePrefix)
	if err != nil {
		return nil, err
	}
	p := &profile{dir: dir, lock: folderLock(dir)}
	err = errors.Join(
		p.lock.Lock(),
		os.Mkdir(filepath.Join(dir, "Default"), 0o700),
		os.WriteFile(filepath.Join(dir, "Default", "Preferences"), []byte(preferences), 0o600),
	)
	if err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

// remove deletes the folder. What it cannot delete is left to a later sweep.
func (p *profile) remove() {
	// Chromium keeps a socket in a temporary folder, which it leaves behind if it is killed.
	if socket, err := os.Readlink(filepath.Join(p.dir, "SingletonSocket")); err == nil {
		_ = os.Remove(socket)
		_ = os.Remove(filepath.Join(filepath.Dir(socket), "SingletonCookie"))
		_ = os.Remove(filepath.Dir(socket))
	}
	_ = os.RemoveAll(p.dir)
	_ = p.lock.Unlock()
}

// sweep removes the profiles that no living process holds.
func sweep(parent string) {
	sweeping := folderLock(parent)
	if sweeping.Lock() != nil {
		return // No browser has run yet.
	}
	defer func() { _ = sweeping.Unlock() }()

	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), profilePrefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		left := profile{dir: dir, lock: folderLock(dir)}
		if free, _ := left.lock.TryLock(); free {
			left.remove()
		}
	}
}
