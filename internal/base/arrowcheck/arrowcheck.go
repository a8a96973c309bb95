// Package arrowcheck looks at a schema of Arrow IPC before Arrow's library does. That allocates by
// the schema's counts, and a damaged one would end the process for lack of memory.
package arrowcheck

import (
	"encoding/binary"
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/strata/internal/base/fault"
)

// The numbers of members in File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema, messageHeader  = 1, 2
	messageBodyLength            = 3
	schemaFields, schemaMetadata = 1, 2
	fieldChildren, fieldMetadata = 5, 6
)

var errDamaged = errors.New("its schema is damaged")

// File checks the schema in the footer of the file format.
func File(data *io.SectionReader) error {
	const magic = "ARROW1"
	var tail [4 + len(magic)]byte
	end := data.Size() - int64(len(tail))
	if _, err := data.ReadAt(tail[:], end); err != nil || string(tail[4:]) != magic {
		return errors.New("it does not end in a footer")
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	_, err := check(data, end-size, size, footerSchema)
	return err
}

// Stream checks the schema that starts the stream format.
func Stream(data *io.SectionReader) (err error) {
	defer fault.Recover(&err, "schema")
	var head [8]byte
	// Arrow would take anything but this marker for a length.
	const marker = "\xff\xff\xff\xff"
	if _, err := data.ReadAt(head[:], 0); err != nil || string(head[:len(marker)]) != marker {
		return errDamaged
	}
	message, err := check(data, int64(len(head)), int64(binary.LittleEndian.Uint32(head[4:])), messageHeader)
	if err != nil {
		return err
	}
	// A schema has no body.
	if at := member(message, messageBodyLength); at != 0 && message.GetInt64(message.Pos+at) != 0 {
		return errDamaged
	}
	return nil
}

// check returns the table that lies in a range, and has the schema as a member.
func check(data *io.SectionReader, offset, size int64, schemaMember int) (_ *flatbuffers.Table, err error) {
	defer fault.Recover(&err, "schema")
	if offset < 0 || size > data.Size()-offset {
		return nil, errDamaged
	}
	buffer := make([]byte, size)
	if _, err := data.ReadAt(buffer, offset); err != nil {
		return nil, err
	}
	root := flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}
	schema := flatbuffers.Table{Bytes: buffer, Pos: root.Indirect(root.Pos + member(&root, schemaMember))}
	// Every item of a vector takes an offset's bytes, so that all together cannot outnumber those.
	room := len(buffer) / flatbuffers.SizeUOffsetT
	if !fits(&schema, schemaFields, schemaMetadata, &room) {
		return nil, errDamaged
	}
	return &root, nil
}

// member returns where a table has one of its members, or 0 if it lacks that.
func member(t *flatbuffers.Table, number int) flatbuffers.UOffsetT {
	slot := (flatbuffers.VtableMetadataFields + number) * flatbuffers.SizeVOffsetT
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(slot)))
}

func vectorLength(t *flatbuffers.Table, number int) int {
	if at := member(t, number); at != 0 {
		return t.VectorLen(at)
	}
	return 0
}

// fits takes the fields and metadata below a schema or a field from room, and reports whether any is left.
func fits(t *flatbuffers.Table, fields, metadata int, room *int) bool {
	count := vectorLength(t, fields)
	*room -= count + vectorLength(t, metadata)
	for i := 0; i < count && *room >= 0; i++ {
		item := t.Vector(member(t, fields)) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT)
		fits(&flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(item)}, fieldChildren, fieldMetadata, room)
	}
	return *room >= 0
}
