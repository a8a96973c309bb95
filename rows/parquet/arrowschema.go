package parquet

import (
	"bytes"
	"encoding/base64"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/arrowcheck"
	"example.com/strata/internal/base/value"
)

// Parquet has no durations and no names of zones. Writers of Arrow data keep those in a copy of
// their own schema, under this key.
const arrowSchemaKey = "ARROW:schema"

func encodeArrowSchema(schema *arrow.Schema) (format.KeyValue, error) {
	var stream bytes.Buffer
	err := ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close()
	return format.KeyValue{Key: arrowSchemaKey, Value: base64.StdEncoding.EncodeToString(stream.Bytes())}, err
}

// arrowFields returns the fields of a file's Arrow schema, or nil if it has none that can be read.
func arrowFields(meta *format.FileMetaData) []value.Field {
	at := slices.IndexFunc(meta.KeyValueMetadata, func(entry format.KeyValue) bool { return entry.Key == arrowSchemaKey })
	if at < 0 {
		return nil
	}
	stream, err := base64.StdEncoding.DecodeString(meta.KeyValueMetadata[at].Value)
	section := io.NewSectionReader(bytes.NewReader(stream), 0, int64(len(stream)))
	if err != nil || arrowcheck.Stream(section) != nil {
		return nil
	}
	reader, err := ipc.NewReader(section)
	if err != nil {
		return nil
	}
	fields, _ := value.FieldsOf(reader.Schema().Fields())
	return fields
}

// refine gives a node the durations and zones of its Arrow type.
func (t *tree) refine(n *node, known *value.Type) {
	switch {
	case n.Kind == value.Timestamp && known.Kind == value.Timestamp && n.Zone != "" && known.Zone != "":
		n.Zone = known.Zone
	case n.Equal(value.Int64Type) && known.Kind == value.Duration:
		n.Type = *known
	case n.Kind == value.Map && known.Kind == value.Map:
		t.refine(n.children[0], known.Item())
	case n.Kind == known.Kind && len(n.children) == len(known.Fields):
		for i, child := range n.children {
			t.refine(child, &known.Fields[i].Type)
		}
		n.adoptTypes()
	}
	if n.children == nil {
		t.leaves[n.firstLeaf].Type = n.Type
	}
}
