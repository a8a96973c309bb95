package files

import (
	"context"
	"path/filepath"
	"slices"

	"example.com/strata/internal/base/fault"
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

// A tableFinder looks for such tables above files.
type tableFinder struct {
	has func(ctx context.Context, folder string, sign tableSign) bool
	// cleared has the folders that lie in none.
	cleared map[string]bool
}

// refuse checks what was found for a path. Files that are named one by one may be a shell's
// expansion of a glob, so only the user can say that they are the live ones.
func (f *tableFinder) refuse(ctx context.Context, found []Entry, path string, areLive bool) error {
	if areLive && len(found) == 1 && found[0].Name == path {
		return nil
	}
	if f.cleared == nil {
		f.cleared = map[string]bool{}
	}
	for _, entry := range found {
		if !slices.Contains(managedExtensions, filepath.Ext(entry.Name)) {
			continue
		}
		absolute, err := filepath.Abs(entry.Name)
		if err != nil {
			return err
		}
		for folder := filepath.Dir(absolute); !f.cleared[folder]; folder = filepath.Dir(folder) {
			for _, sign := range tableSigns {
				if f.has(ctx, folder, sign) {
					return sign.refusal(folder)
				}
			}
			f.cleared[folder] = true
		}
	}
	return nil
}

func (s *tableSign) refusal(folder string) error {
	return fault.New(fault.LiveFiles, "%s is %s, whose files include rows that were since deleted or rewritten. "+
		"Export it to plain Parquet or, if it has no deletion vectors, delete files or logs to merge, list its live files with %s",
		folder, s.kind, s.liveFiles)
}
