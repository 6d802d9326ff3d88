package dotenv

import (
	"os"
	"path/filepath"
)

// Protect makes a .env that was written by hand readable by its owner alone. A link to a file elsewhere is left as it is.
func Protect(dir string) error {
	file := filepath.Join(dir, ".env")
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
		return os.Chmod(file, info.Mode().Perm()&^0o077)
	}
	return nil
}
