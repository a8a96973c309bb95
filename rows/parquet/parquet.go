// Package parquet reads and writes Parquet, with its types.
//
// It builds on the metadata, codecs and encodings of parquet-go, and not on Arrow's reader, which
// would double the size of every program and the time to build it.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/files"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	damaged        = "Parquet data"
)

// A part has a split for each row group.
type part struct {
	file   *files.File
	schema *table.Schema
	*tree
	groups     []format.RowGroup
	orders     []format.ColumnOrder
	firstRows  []int64
	footerHash uint64
}

// Open is the [files.Format] of Parquet.
func Open(file *files.File, options table.Options) (_ files.Part, err error) {
	const firstPageField = "\x15"
	if !file.HasExtension(".parquet") && !file.HasPrefix(magic+firstPageField) && !isFramed(file) {
		return nil, nil
	}
	defer fault.Recover(&err, damaged)
	meta, footer, err := readFooter(file)
	if errors.Is(err, errEncrypted) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("not a whole Parquet file: %w", err)
	}
	p := &part{file: file, groups: meta.RowGroups, orders: meta.ColumnOrders, firstRows: []int64{0}, footerHash: xxh3.Hash(footer)}
	if p.tree, err = readTree(meta.Schema); err != nil {
		return nil, err
	}
	for i, group := range p.groups {
		if len(group.Columns) != len(p.leaves) || group.NumRows < 0 {
			return nil, fmt.Errorf("damaged %s: row group %d does not fit the schema", damaged, i+1)
		}
		p.firstRows = append(p.firstRows, p.firstRows[i]+group.NumRows)
	}
	var fields []value.Field
	known := arrowFields(meta)
	for i, column := range p.columns {
		if !isFromSpark(meta) {
			if err := p.typeInt96(column); err != nil {
				return nil, err
			}
		}
		if len(known) == len(p.columns) {
			p.refine(column, &known[i].Type)
		}
		fields = append(fields, column.Field)
	}
	p.schema, err = table.DeclaredSchema(table.Parquet, fields, options.Rules)
	return p, err
}

// isFramed recognises a file whose first page is encrypted, by the magic at both of its ends.
func isFramed(file *files.File) bool {
	if !file.HasPrefix(magic) && !file.HasPrefix(encryptedMagic) {
		return false
	}
	end := make([]byte, len(magic))
	_, err := file.ReadAt(end, file.Size-int64(len(end)))
	return err == nil && file.HasPrefix(string(end))
}

func readFooter(file *files.File) (*format.FileMetaData, []byte, error) {
	var tail [8]byte
	if _, err := file.ReadAt(tail[:], max(file.Size-int64(len(tail)), 0)); err != nil {
		return nil, nil, errors.New("it is too short")
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	begin := file.Size - int64(len(tail)) - size
	switch {
	case string(tail[4:]) == encryptedMagic:
		return nil, nil, errEncrypted
	case string(tail[4:]) != magic || begin < int64(len(magic)):
		return nil, nil, errors.New("it does not end in a footer")
	}
	footer := make([]byte, size)
	if _, err := file.ReadAt(footer, begin); err != nil {
		return nil, nil, err
	}
	meta, _, err := new(format.FooterDecoder).Decode(footer)
	return meta, footer, err
}

var errEncrypted = errors.New("the Parquet data is encrypted; write a decrypted copy first")

func (p *part) Schema() *table.Schema { return p.schema }

func (p *part) SplitCount() int { return len(p.groups) }

func (p *part) Split(nth int) (begin, end int64) { return int64(nth), int64(nth) + 1 }

func (p *part) Describe(offset int64) string { return fmt.Sprintf("row %d", offset+1) }

func (p *part) Layout() string { return "Parquet" }
