package table

import (
	"cmp"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"example.com/strata/internal/base/keys"

	"example.com/strata/internal/base/fault"
)

// A batcher builds one worker's batches.
type batcher struct {
	feed   *Feed
	schema *arrow.Schema
	texts  []*textColumn
	// eager is numbers, unless the fold leaves them out of its batches.
	numbers, eager []*numberColumn
	typed, checked []*typedColumn
	key            *textColumn
	finder         keys.Finder
	coder          keyCoder
	// err is what went wrong with keys that were made on demand.
	err error

	arrays []arrow.Array
	// full serves every full batch without nulls, since their buffers are the same.
	full  arrow.Record
	batch Batch
	spans []Span
	// dropped marks the bad rows of the batch, and wellFormed is the others, whether they pass the filter or not.
	dropped    []bool
	anyDropped bool
	wellFormed selection
	// These are the memory of selections.
	passing, survivors, undropped []int32
}

func (b *batcher) init(feed *Feed, schema *Schema) {
	query, names := feed.Query(), schema.Names()
	var fields []arrow.Field
	for _, column := range query.Text {
		fields = append(fields, arrow.Field{Name: names[column], Type: arrow.BinaryTypes.String})
		b.texts = append(b.texts, newTextColumn(column))
	}
	for i, column := range query.Numbers {
		b.numbers = append(b.numbers, newNumberColumn(schema, query, i, names[column]))
	}
	if !query.Sparse {
		b.eager = b.numbers
		for _, c := range query.checks {
			checked := newTypedColumn(schema, c.column, names[c.column], c.ColumnType)
			checked.isBorrowed = true
			b.checked = append(b.checked, checked)
		}
	}
	for _, column := range b.eager {
		fields = append(fields, arrow.Field{Name: column.name, Type: arrow.PrimitiveTypes.Float64, Nullable: true})
	}
	for _, column := range query.Typed {
		typed := newTypedColumn(schema, column, names[column], query.Types[column])
		typed.isBorrowed = query.Borrows
		fields = append(fields, typed.field)
		b.typed = append(b.typed, typed)
	}
	if len(query.Key) > 0 {
		b.key = newTextColumn(query.Key...)
		b.key.marksEmptyText = query.EmptyKeys && schema.Declared
	}
	if b.key != nil && !query.KeysOnDemand {
		fields = append(fields, arrow.Field{Name: "key", Type: arrow.BinaryTypes.Binary})
	}
	b.feed, b.schema = feed, arrow.NewSchema(fields, nil)
	b.spans, b.dropped = make([]Span, BatchRows), make([]bool, BatchRows)
	b.batch = Batch{batcher: b, positions: make([]int64, BatchRows)}
}

func (b *batcher) build(frame *Frame, from, count int) (*Batch, error) {
	b.batch.rows = selection{frame: frame, from: from, count: count}
	rows := &b.batch.rows
	if err := b.chooseRows(rows); err != nil {
		return nil, err
	}
	isFull := rows.len() == BatchRows && len(b.typed) == 0
	for _, column := range b.eager {
		isFull = isFull && !column.anyMissing
	}
	for _, column := range b.texts {
		if err := b.readText(column, rows); err != nil {
			return nil, err
		}
	}
	if b.hasKeyColumn() {
		if err := b.readText(b.key, rows); err != nil {
			return nil, err
		}
	}
	if isFull && b.full != nil {
		b.batch.Record = b.full
		return &b.batch, nil
	}
	var err error
	b.batch.Record, err = b.newRecord(rows)
	if isFull {
		b.full = b.batch.Record
	}
	return &b.batch, err
}

func (b *batcher) hasKeyColumn() bool { return b.key != nil && !b.feed.Query().KeysOnDemand }

// readKeys makes the keys of some rows. If that fails they are empty, and the fold ends with the batch.
func (b *batcher) readKeys(rows *selection) (offsets []int32, data []byte) {
	offsets = b.key.offsets[:rows.len()+1]
	b.err = cmp.Or(b.err, b.readText(b.key, rows))
	if b.err != nil {
		clear(offsets)
		return offsets, make([]byte, 0, textPadding)
	}
	return offsets, b.key.data[:offsets[len(offsets)-1]]
}

func (b *batcher) readText(column *textColumn, rows *selection) error {
	moved, err := column.read(rows)
	if err != nil {
		return b.feed.ErrorAt(rows.frame.Base, err)
	}
	if moved {
		b.full = nil
	}
	return nil
}

func (b *batcher) newRecord(rows *selection) (arrow.Record, error) {
	length := rows.len()
	b.arrays = b.arrays[:0]
	for _, column := range b.texts {
		b.arrays = append(b.arrays, column.array(arrow.BinaryTypes.String, length))
	}
	for _, column := range b.eager {
		b.arrays = append(b.arrays, column.array(column.values[:length]))
	}
	for _, column := range b.typed {
		var err error
		values := column.read(rows, b.spans, func(row int, why flaw) {
			if err == nil {
				err = b.feed.ErrorAt(rows.frame.place(row).Offset, fault.New(fault.Types, "%s", why.reason))
			}
		})
		if err != nil {
			return nil, err
		}
		b.arrays = append(b.arrays, values)
	}
	if b.hasKeyColumn() {
		b.arrays = append(b.arrays, b.key.array(arrow.BinaryTypes.Binary, length))
	}
	return array.NewRecord(b.schema, b.arrays, int64(length)), nil
}
