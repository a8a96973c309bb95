package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"example.com/strata/internal/base/store"
)

func entryOf(object store.Object) Entry {
	return Entry{Name: store.Redact(object.URL), Size: object.Size, Version: object.Version, IsStream: object.Version == "", url: object.URL}
}

// listURL also returns the listing that it made, if any.
func listURL(ctx context.Context, url string) ([]Entry, *bucketTree, error) {
	name := store.Redact(url)
	if !store.IsWeb(url) && name != url {
		return nil, nil, fmt.Errorf("%s: credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, not in the URL", name)
	}
	if !store.IsWeb(url) && isGlob(url) {
		return listGlob(ctx, url)
	}
	var object store.Object
	err := fs.ErrNotExist
	if store.IsWeb(url) || !strings.HasSuffix(url, "/") {
		object, err = store.Stat(ctx, url)
	}
	// Some stores mark a folder with an empty object, and a user may have rights only within the folder.
	mayBeFolder := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || err == nil && object.Size == 0
	if mayBeFolder && !store.IsWeb(url) {
		folder := strings.TrimSuffix(url, "/") + "/"
		listing, listErr := listPrefix(ctx, folder)
		if listErr == nil && len(listing.objects) > 0 {
			entries, err := (&walk{ctx: ctx, tree: listing}).contents(url, folder)
			return entries, listing, err
		}
		if listErr == nil && errors.Is(err, fs.ErrNotExist) {
			err = errNoObject
		} else if listErr != nil && (err != nil || !errors.Is(listErr, fs.ErrPermission)) {
			err = listErr
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	return []Entry{entryOf(object)}, nil, nil
}

var errNoObject = &store.StatusError{Status: http.StatusNotFound, Text: "no object or folder has that name"}

func listGlob(ctx context.Context, glob string) ([]Entry, *bucketTree, error) {
	root, steps := splitGlob(glob)
	if strings.HasSuffix(root, "://") {
		return nil, nil, fmt.Errorf("%s: the name of a bucket cannot have wildcards", glob)
	}
	listing, err := listPrefix(ctx, glob[:strings.IndexAny(glob, wildcards)])
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", glob, err)
	}
	w := &walk{ctx: ctx, tree: listing}
	var entries []Entry
	if object, isName := listing.objects[glob]; isName && !strings.HasSuffix(glob, "/") {
		entries = []Entry{entryOf(object)}
	} else if folder := strings.TrimSuffix(glob, "/") + "/"; listing.folders[folder] != nil {
		entries, err = w.contents(glob, folder)
	} else {
		entries, err = w.matches(glob, root, steps)
	}
	return entries, listing, err
}

// A bucketTree is the objects with some prefix, as folders. The path of a folder ends in a slash.
type bucketTree struct {
	prefix  string
	objects map[string]store.Object
	folders map[string][]child
}

func listPrefix(ctx context.Context, prefix string) (*bucketTree, error) {
	t := &bucketTree{prefix: prefix, objects: map[string]store.Object{}, folders: map[string][]child{}}
	err := store.List(ctx, prefix, func(object store.Object) bool {
		t.objects[object.URL] = object
		if !strings.HasSuffix(object.URL, "/") {
			t.add(object.URL)
		}
		return true
	})
	return t, err
}

// add puts a file or a folder in the one above it.
func (t *bucketTree) add(path string) {
	bare, isFolder := strings.CutSuffix(path, "/")
	parent := bare[:strings.LastIndex(bare, "/")+1]
	if t.folders[parent] == nil && len(parent) > len(t.prefix) {
		t.add(parent)
	}
	// A key may have two slashes in a row.
	name := cmp.Or(bare[len(parent):], "/")
	t.folders[parent] = append(t.folders[parent], child{name: name, path: path, isFolder: isFolder})
}

func (t *bucketTree) children(folder string) ([]child, error) {
	isFolderMark := func(c child) bool { return !c.isFolder && t.objects[c.path].Size == 0 && t.folders[c.path+"/"] != nil }
	children := slices.DeleteFunc(slices.Clone(t.folders[folder]), isFolderMark)
	slices.SortStableFunc(children, func(a, b child) int { return cmp.Compare(a.name, b.name) })
	return children, nil
}

func (t *bucketTree) entry(path string) (Entry, error) { return entryOf(t.objects[path]), nil }
