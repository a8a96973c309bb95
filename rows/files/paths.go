package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Expand replaces each glob that is not itself a file's name by the files that it matches. A file
// that is named twice, by a link too, is listed once.
func Expand(patterns []string) (paths []string, err error) {
	if len(patterns) == 0 {
		return nil, errors.New("no input file")
	}
	for _, pattern := range patterns {
		if _, err := os.Lstat(pattern); err == nil || !strings.ContainsAny(pattern, "*?[") {
			paths = append(paths, pattern)
		} else if matches, _ := filepath.Glob(pattern); len(matches) > 0 {
			paths = append(paths, matches...)
		} else {
			return nil, fmt.Errorf("%s: no file matches", pattern)
		}
	}
	return withoutRepeats(paths), nil
}

func withoutRepeats(paths []string) []string {
	// Only files of one size and time need comparing.
	seen := map[[2]int64][]os.FileInfo{}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if path == standardInput {
			info, err = os.Stdin.Stat()
		}
		if err != nil {
			return false // Opening it will say why.
		}
		var key [2]int64
		if info.Mode().IsRegular() {
			key = [2]int64{info.Size(), info.ModTime().UnixNano()}
		}
		isRepeat := slices.ContainsFunc(seen[key], func(other os.FileInfo) bool { return os.SameFile(info, other) })
		seen[key] = append(seen[key], info)
		return isRepeat
	})
}
