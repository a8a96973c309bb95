// Package jsonl reads and writes JSON Lines. The columns of an object are its dotted paths.
package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows/files"
)

// headLines is how many lines give the first columns. A fold finds the rest.
const headLines = 200

// Open is the [files.Format] of JSON Lines.
func Open(file *files.File, options table.Options) (files.Part, error) {
	f, err := lines.NewFile(file, options)
	if err != nil {
		return nil, err
	}
	isNamedJSON := file.HasExtension(".json", ".jsonl", ".ndjson")
	for start, err := range f.Starts() {
		text := bytes.TrimSpace(start.Text)
		firstLine, _, hasLine := bytes.Cut(text, []byte("\n"))
		switch {
		case err != nil:
			return nil, err
		case !start.IsLast && (len(text) == 0 || text[0] == '{' && !hasLine):
			continue
		case isObject(firstLine) || isNamedJSON && bytes.HasPrefix(text, []byte(`{"`)):
			head := bytes.SplitN(text, []byte("\n"), headLines+1)
			if len(head) > headLines || len(head) > 1 && !start.IsWhole {
				head = head[:len(head)-1]
			}
			f.Head, f.Form = *describe(head, options.Rules), "JSON Lines"
			f.NewChunk = func(feed *table.Feed, view files.View) lines.Chunk { return chunkFor(feed, view) }
			return f, nil
		case isNamedJSON && len(text) > 0:
			return nil, notJSONLines(firstLine)
		}
		break
	}
	return nil, nil
}

func notJSONLines(firstLine []byte) error {
	const rule = "it is not JSON Lines, which has one object on each line"
	switch firstLine[0] {
	case '[':
		return errors.New(rule + "; jq -c '.[]' converts an array")
	case '{':
		return errors.New(rule + "; jq -c . puts each on one")
	}
	return fmt.Errorf("%s; remove the line %s", rule, fault.Excerpt(firstLine))
}

// pythonWords turns what Python writes beyond JSON into numbers.
var pythonWords = strings.NewReplacer("NaN", "0", "Infinity", "0")

// DescribeMessages returns the schema of messages of one object each, from the first of them. It
// returns nil if none is an object.
func DescribeMessages(head [][]byte, rules table.Rules) *table.Schema {
	if !slices.ContainsFunc(head, isObject) {
		return nil
	}
	return describe(head, rules)
}

// NewMessageChunk returns what indexes the messages of a feed.
func NewMessageChunk(feed *table.Feed) lines.MessageChunk { return chunkFor(feed, files.View{}) }

func isObject(line []byte) bool {
	line = bytes.TrimSpace(line)
	return bytes.HasPrefix(line, []byte("{")) && json.Valid([]byte(pythonWords.Replace(string(line))))
}

func describe(head [][]byte, rules table.Rules) *table.Schema {
	schema := &table.Schema{Format: table.JSONLines, Hint: table.TypedHint, Rules: rules}
	c := newChunk(schema, nil)
	c.reset(table.Padded(append(bytes.Join(head, []byte{'\n'}), '\n')))
	begin := 0
	for _, line := range head {
		c.addLine(begin, begin+len(line))
		begin += len(line) + 1
	}
	for _, column := range c.found.Columns {
		schema.Columns = append(schema.Columns, column.Name)
	}
	return schema
}
