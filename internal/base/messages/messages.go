// Package messages reads rows that come one to a message, in any format.
package messages

import (
	"bytes"
	"slices"

	"example.com/strata/rows/csv"
	"example.com/strata/rows/jsonl"

	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
)

// Describe returns the schema of a stream from its first messages. They are JSON objects, or CSV
// rows whose columns options.Columns names.
func Describe(head [][]byte, options table.Options) (*table.Schema, error) {
	head = slices.DeleteFunc(slices.Clone(head), func(message []byte) bool { return len(bytes.TrimSpace(message)) == 0 })
	if len(head) == 0 {
		return nil, table.ErrNoRows
	}
	if framed := slices.DeleteFunc(slices.Clone(head), func(message []byte) bool { return idOf(message) == nil }); 2*len(framed) > len(head) {
		return nil, RefuseFramed(framed[0])
	}
	if schema := jsonl.DescribeMessages(head, options.Rules); schema != nil && len(options.Columns) == 0 {
		return schema, nil
	}
	return csv.DescribeMessages(head, options)
}

// NewDecoder returns what delivers messages to a sink, in the format of its source.
func NewDecoder(sink *table.Sink) *lines.Messages {
	feed := table.FeedOf(sink)
	if feed.Schema().Format == table.JSONLines {
		return &lines.Messages{Feed: feed, Chunk: jsonl.NewMessageChunk(feed)}
	}
	return &lines.Messages{Feed: feed, Chunk: csv.NewMessageChunk(feed)}
}
