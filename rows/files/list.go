package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/base/table"
)

// List finds the files that some paths stand for, and opens none. A path is a file, a folder, a
// glob, the URL of any of those, or "-" for standard input. A file that is named twice, by a link too, is listed once. Of
// the options it takes NoPathColumns and LiveFiles.
func List(ctx context.Context, paths []string, options table.Options) ([]Entry, error) {
	if len(paths) == 0 {
		return nil, errors.New("no input file")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	managed := &tableFinder{ctx: ctx}
	found := make([][]Entry, len(paths))
	err := inOrder(len(paths), store.Requests, func(i int) (err error) {
		// A shell puts markers among the data when it expands a glob.
		if len(paths) == 1 || !isMarker(filepath.Base(paths[i])) {
			found[i], err = listPath(ctx, paths[i], options.LiveFiles, managed)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	entries := slices.Concat(found...)
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: %w", store.Redact(paths[0]), table.ErrNoRows)
	}
	entries = withoutRepeats(entries)
	if options.NoPathColumns {
		return entries, nil
	}
	return entries, findPartitions(entries)
}

func listPath(ctx context.Context, path string, areLive bool, managed *tableFinder) (found []Entry, err error) {
	var listing *bucketTree
	if store.IsURL(path) {
		if !store.IsWeb(path) && !areLive && path == store.Redact(path) {
			managed.anticipate(path)
		}
		found, listing, err = listURL(ctx, path)
	} else {
		found, err = listLocal(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	return found, managed.refuse(found, path, areLive, listing)
}

func listLocal(ctx context.Context, path string) ([]Entry, error) {
	w := &walk{ctx: ctx, tree: localTree{}}
	if _, err := os.Lstat(path); err != nil && isGlob(path) {
		root, steps := splitGlob(filepath.ToSlash(path))
		return w.matches(path, filepath.FromSlash(root), steps)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() && path != standardInput {
		return w.contents(path, path)
	}
	entry, err := localEntry(path)
	return []Entry{entry}, err
}

// Expand is [List] for the names alone.
func Expand(patterns []string) ([]string, error) {
	entries, err := List(context.Background(), patterns, table.Options{NoPathColumns: true})
	return Names(entries), err
}

// Names returns the names of some entries.
func Names(entries []Entry) (names []string) {
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

// An identity is the same for all names of a file, and seldom for two files.
type identity [2]uint64

func withoutRepeats(entries []Entry) []Entry {
	seen, urls := map[identity][]os.FileInfo{}, map[string]bool{}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		if entry.info == nil {
			isRepeat := urls[entry.url]
			urls[entry.url] = true
			return isRepeat
		}
		key := identityOf(entry.info)
		isRepeat := slices.ContainsFunc(seen[key], func(other os.FileInfo) bool { return os.SameFile(entry.info, other) })
		seen[key] = append(seen[key], entry.info)
		return isRepeat
	})
}

// A localTree is the file system.
type localTree struct{}

func (localTree) children(folder string) ([]child, error) {
	listed, err := os.ReadDir(filepath.Clean(folder))
	children := make([]child, len(listed))
	for i, item := range listed {
		children[i] = child{name: item.Name(), path: filepath.Join(folder, item.Name()), isFolder: item.IsDir()}
		if item.Type()&os.ModeSymlink != 0 {
			info, err := os.Stat(children[i].path)
			children[i].isFolder = err == nil && info.IsDir() && !leadsBack(children[i].path)
		}
	}
	return children, err
}

// leadsBack reports whether a link stands for a folder on the way to it, which would be walked without end.
func leadsBack(link string) bool {
	target, _ := os.Stat(link)
	for folder := filepath.Dir(link); ; folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, target) {
			return true
		}
		if folder == filepath.Dir(folder) {
			return false
		}
	}
}

func (localTree) entry(path string) (Entry, error) {
	entry, err := localEntry(path)
	if err == nil && entry.info != nil && entry.info.IsDir() {
		err = fmt.Errorf("%s: the link leads back to a folder that holds it", path)
	}
	return entry, err
}
