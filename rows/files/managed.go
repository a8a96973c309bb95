package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/store"
)

// A tableSign shows that a folder is a table whose own log says which of its files count. It is a
// subfolder with a file whose name contains some text.
type tableSign struct {
	kind, folder, file string
	// liveFiles is how its users list the files that count.
	liveFiles string
}

var tableSigns = []tableSign{
	{"a Delta table", "_delta_log", "", "deltalake.DeltaTable(path).file_uris()"},
	{"an Iceberg table", "metadata", ".metadata.json", "pyiceberg's table.scan().plan_files()"},
	{"a Hudi table", ".hoodie", "", "SELECT DISTINCT input_file_name() in Spark"},
}

// managedExtensions are those of the files that such tables have.
var managedExtensions = []string{".parquet", ".avro", ".orc"}

// A tableFinder looks for such tables above files. Several goroutines may use it.
type tableFinder struct {
	ctx context.Context
	// searches has, for each folder, what searches it once.
	searches sync.Map
}

// refuse checks what was found for a path, with the listing that found it if that is a bucket's.
// Files that are named one by one may be a shell's expansion of a glob, so only the user can say
// that they are the live ones.
func (f *tableFinder) refuse(found []Entry, path string, areLive bool, listing *bucketTree) error {
	if store.IsWeb(path) || areLive && len(found) == 1 && found[0].Name == path {
		return nil
	}
	checked := map[string]bool{}
	for _, entry := range found {
		folder, _ := filepath.Split(entry.Name)
		if checked[folder] || !slices.Contains(managedExtensions, filepath.Ext(entry.Name)) {
			continue
		}
		checked[folder] = true
		for _, above := range foldersAbove(entry.Name) {
			if err := f.search(above, listing); err != nil {
				return err
			}
		}
	}
	return nil
}

// anticipate searches the folders above a URL while that is being listed.
func (f *tableFinder) anticipate(url string) {
	if extension := filepath.Ext(url); extension != "" && !slices.Contains(managedExtensions, extension) {
		return
	}
	if at := strings.IndexAny(url, wildcards); at >= 0 {
		url = url[:at]
	}
	// The listing itself covers a folder that the URL ends in.
	for _, above := range foldersAbove(strings.TrimSuffix(url, "/")) {
		go f.search(above, nil) //nolint:errcheck // The error is kept for refuse.
	}
}

// foldersAbove goes from a file's folder up to the root, or to the bucket.
func foldersAbove(name string) (folders []string) {
	if store.IsURL(name) {
		for at := strings.LastIndex(name, "/"); at > strings.Index(name, "://")+len("://"); at = strings.LastIndex(name[:at], "/") {
			folders = append(folders, name[:at+1])
		}
		return folders
	}
	// A table is refused through a link too.
	if folder, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
		name = filepath.Join(folder, filepath.Base(name))
	}
	name, _ = filepath.Abs(name)
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		folders = append(folders, filepath.Dir(name))
	}
	return folders
}

// search returns the refusal of a folder that is such a table.
func (f *tableFinder) search(folder string, listing *bucketTree) error {
	once, _ := f.searches.LoadOrStore(folder, sync.OnceValue(func() error {
		errs := make([]error, len(tableSigns))
		var group sync.WaitGroup
		for i, sign := range tableSigns {
			group.Go(func() { errs[i] = sign.search(f.ctx, folder, listing) })
		}
		group.Wait()
		return cmp.Or(errs...)
	}))
	return once.(func() error)()
}

func (s *tableSign) search(ctx context.Context, folder string, listing *bucketTree) error {
	names, err := namesIn(ctx, folder, s.folder, listing)
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, s.file) }) {
		return s.refusal(folder)
	}
	return err
}

// namesIn returns the first names in a subfolder, and none if the user may not see them.
func namesIn(ctx context.Context, folder, subfolder string, listing *bucketTree) (names []string, _ error) {
	const most = 1000
	var children []child
	switch prefix := folder + subfolder + "/"; {
	case !store.IsURL(folder):
		children, _ = localTree{}.children(filepath.Join(folder, subfolder))
	case listing != nil && strings.HasPrefix(prefix, listing.prefix):
		children, _ = listing.children(prefix)
	default:
		err := store.List(ctx, prefix, func(object store.Object) bool {
			names = append(names, object.URL[len(prefix):])
			return len(names) < most
		})
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("%s: %w", folder, err)
		}
	}
	for _, c := range children {
		names = append(names, c.name)
	}
	return names, nil
}

func (s *tableSign) refusal(folder string) error {
	return fault.New(fault.LiveFiles, "%s is %s, whose files include rows that were since deleted or rewritten. "+
		"Export it to plain Parquet or, if it has no deletion vectors, delete files or logs to merge, list its live files with %s",
		folder, s.kind, s.liveFiles)
}
