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

// An identity is the same for all names of a file, and seldom for two files.
type identity [2]uint64

func withoutRepeats(paths []string) []string {
	seen := map[identity][]os.FileInfo{}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if path == standardInput {
			info, err = os.Stdin.Stat()
		}
		if err != nil {
			return false // Opening it will say why.
		}
		key := identityOf(info)
		isRepeat := slices.ContainsFunc(seen[key], func(other os.FileInfo) bool { return os.SameFile(info, other) })
		seen[key] = append(seen[key], info)
		return isRepeat
	})
}
