package parquet

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/rows/parquet/internal/pages"
)

// isFromSpark reports that INT96 times have no more than microseconds, which is all that Spark has.
func isFromSpark(meta *format.FileMetaData) bool {
	return slices.ContainsFunc(meta.KeyValueMetadata, func(entry format.KeyValue) bool { return entry.Key == "org.apache.spark.version" })
}

// typeInt96 gives each INT96 leaf below a node the type that its values need.
func (p *part) typeInt96(n *node) (err error) {
	for _, child := range n.children {
		if err := p.typeInt96(child); err != nil {
			return err
		}
	}
	if n.children != nil {
		n.adoptTypes()
		return nil
	}
	leaf := &p.leaves[n.firstLeaf]
	if leaf.Stored != format.Int96 {
		return nil
	}
	var chunks []pages.Chunk
	for i := range p.groups {
		// An encrypted column is refused once it is asked for.
		if stored := &p.groups[i].Columns[n.firstLeaf]; stored.CryptoMetadata.Value == nil && stored.FilePath == "" {
			chunks = append(chunks, pages.Chunk{File: p.file, FileSize: p.file.Size, Meta: &stored.MetaData})
		}
	}
	if leaf.Type, err = pages.Int96Type(*leaf, chunks); err != nil {
		return fmt.Errorf("column %q: %w", n.Name, err)
	}
	n.Type = leaf.Type
	return nil
}
