package harness

import (
	"os"
	"path/filepath"
)

// Corpus returns the folder that APISERVERLOG_CORPUS names, or "". A relative one starts at the repository's root.
func Corpus() string {
	folder := os.Getenv("APISERVERLOG_CORPUS")
	if folder != "" && !filepath.IsAbs(folder) {
		return Path(folder)
	}
	return folder
}
