package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A tree is folders of files, wherever they are stored.
type tree interface {
	// children come in the order of their names.
	children(folder string) ([]child, error)
	entry(path string) (Entry, error)
}

type child struct {
	name, path string
	isFolder   bool
}

// A walk gathers the files of a folder or a glob.
type walk struct {
	ctx     context.Context
	tree    tree
	entries []Entry
}

// contents returns the files in and below a folder, which the user called by that name.
func (w *walk) contents(name, folder string) ([]Entry, error) {
	err := w.addFolder(folder)
	if err == nil && len(w.entries) == 0 {
		err = fmt.Errorf("%s: the folder has no files, other than those whose names start with _ or a dot", name)
	}
	return w.entries, err
}

// matches returns the files of a glob, whose steps start at a root. A folder that it matches counts whole.
func (w *walk) matches(glob, root string, steps []string) ([]Entry, error) {
	err := w.addMatches(root, steps)
	if (err == nil || errors.Is(err, fs.ErrNotExist)) && len(w.entries) == 0 {
		err = fmt.Errorf("%s: no file matches", glob)
	}
	return w.entries, err
}

func (w *walk) add(c child) error {
	if c.isFolder {
		return w.addFolder(c.path)
	}
	entry, err := w.tree.entry(c.path)
	w.entries = append(w.entries, entry)
	return err
}

func (w *walk) each(folder string, visit func(child) error) error {
	children, err := w.tree.children(folder)
	for i := 0; i < len(children) && err == nil; i++ {
		err = visit(children[i])
	}
	if err != nil {
		return err
	}
	return context.Cause(w.ctx)
}

func (w *walk) addFolder(folder string) error {
	return w.each(folder, func(c child) error {
		if isHidden(c) {
			return nil
		}
		return w.add(c)
	})
}

// anyDepth is the step of a glob that stands for any number of folders.
const anyDepth = "**"

func (w *walk) addMatches(folder string, steps []string) error {
	if steps[0] == anyDepth && len(steps) == 1 {
		return w.addFolder(folder)
	}
	return w.each(folder, func(c child) error { return w.addIfMatches(c, steps) })
}

func (w *walk) addIfMatches(c child, steps []string) error {
	switch {
	case steps[0] == anyDepth && len(steps) > 1:
		if err := w.addIfMatches(c, steps[1:]); err != nil || !c.isFolder || isHidden(c) {
			return err
		}
		return w.addMatches(c.path, steps)
	case !fits(steps[0], c.name):
		return nil
	case len(steps) == 1:
		return w.add(c)
	case c.isFolder:
		return w.addMatches(c.path, steps[1:])
	}
	return nil
}

// fits matches one name. As in a shell, a wildcard does not stand for a leading dot. It does not
// stand for a writer's marker either.
func fits(step, name string) bool {
	if (name[0] == '.' || isMarker(name)) && step[0] != name[0] {
		return false
	}
	isMatch, _ := path.Match(step, name)
	return isMatch
}

// isHidden follows Spark and Arrow. A partition column's name may start with _ all the same.
func isHidden(c child) bool {
	isPartition := c.isFolder && strings.Contains(c.name, "=")
	return c.name[0] == '.' || c.name[0] == '_' && !isPartition || isMarker(c.name)
}

var markers = []string{"_SUCCESS", "_metadata", "_common_metadata", "_temporary", "_spark_metadata", "_delta_log"}

// isMarker knows what Hadoop, Spark, Databricks and Dask leave beside their data.
func isMarker(name string) bool {
	return slices.Contains(markers, name) || strings.HasPrefix(name, "_committed_") || strings.HasPrefix(name, "_started_") ||
		strings.HasSuffix(name, "_$folder$")
}

const wildcards = "*?["

func isGlob(name string) bool { return strings.ContainsAny(name, wildcards) }

// splitGlob cuts a glob at the last slash before its first wildcard.
func splitGlob(glob string) (root string, steps []string) {
	cut := strings.LastIndex(glob[:strings.IndexAny(glob, wildcards)], "/") + 1
	isNoStep := func(step string) bool { return step == "" || step == "." }
	return glob[:cut], slices.DeleteFunc(strings.Split(glob[cut:], "/"), isNoStep)
}
