package lines

import (
	"example.com/strata/internal/base/csvscan"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
)

// messageChunkBytes is how much is gathered before it is scanned.
const messageChunkBytes = 96 << 10

// A MessageChunk indexes messages of one row each.
type MessageChunk interface {
	table.Chunk
	// Index leaves in m the messages that are rows, and tells m.Feed of the others.
	Index(m *Messages) error
}

// Messages lays messages end to end, so that they are scanned as fast as a file.
type Messages struct {
	Feed  *table.Feed
	Chunk MessageChunk
	// FirstPosition is that of a message at offset 0.
	FirstPosition int64
	// Unframe, if set, gets each message that starts with a zero byte. It returns what to read of
	// it, unless it has rejected it.
	Unframe func(message []byte, offset int64) (payload []byte, isGood bool, err error)

	// Text has each message and a line end, from its start on.
	Text    []byte
	Starts  []uint32
	Offsets []int64

	validator csvscan.Validator
	longest   int
}

// StartAt sets FirstPosition.
func (m *Messages) StartAt(position int64) { m.FirstPosition = position }

// Add copies one message. Offsets must grow.
func (m *Messages) Add(message []byte, offset int64) error {
	if len(message) > 0 && message[0] == 0 && m.Unframe != nil {
		payload, isGood, err := m.Unframe(message, offset)
		if err != nil {
			return err
		}
		if !isGood {
			return m.Flush()
		}
		message = payload
	}
	for len(message) > 0 && csvscan.IsNewline(message[len(message)-1]) {
		message = message[:len(message)-1]
	}
	if len(message) > m.longest {
		rules := m.Feed.Schema().Rules.WithDefaults()
		if m.longest = rules.MaxRowBytes; len(message) > m.longest {
			return m.Feed.ErrorAt(offset, rules.RowTooLong())
		}
	}
	m.Starts, m.Offsets = append(m.Starts, uint32(len(m.Text))), append(m.Offsets, offset)
	m.Text = append(append(m.Text, message...), '\n')
	if len(m.Text) < messageChunkBytes || m.isShortOfRows() {
		return nil
	}
	return m.Flush()
}

// isShortOfRows keeps wide rows from coming a few at a time, where each batch costs an array for
// every typed column.
func (m *Messages) isShortOfRows() bool {
	const fewestRows, mostBytes = 256, 64 << 20
	return len(m.Starts) < fewestRows && len(m.Text) < mostBytes && len(m.Feed.Query().Typed) > 0
}

// Flush delivers the messages added so far. It must be called at the end of a split.
func (m *Messages) Flush() error {
	if len(m.Starts) == 0 {
		return m.Feed.Emit(&table.Frame{Chunk: &table.ArrayChunk{}}) // It reports any that were rejected.
	}
	m.Text = table.Padded(m.Text)
	err := m.Chunk.Index(m)
	if err == nil {
		err = m.Feed.Emit(&table.Frame{Chunk: m.Chunk, FirstPosition: m.FirstPosition, Offsets: m.Offsets})
	}
	m.Text, m.Starts, m.Offsets = m.Text[:0], m.Starts[:0], m.Offsets[:0]
	return err
}

// At returns the i-th message with the line end after it.
func (m *Messages) At(i int) []byte {
	if i+1 < len(m.Starts) {
		return m.Text[m.Starts[i]:m.Starts[i+1]]
	}
	return m.Text[m.Starts[i]:]
}

// AreUTF8 reports whether all messages are.
func (m *Messages) AreUTF8() bool { return m.validator.Valid(m.Text) }

// CheckUTF8 rejects the i-th message, and returns false, unless it is UTF-8.
func (m *Messages) CheckUTF8(i int) bool {
	isValid := m.validator.Valid(m.At(i))
	if !isValid {
		m.Reject(i, "the message is not UTF-8 text")
	}
	return isValid
}

// Reject counts the i-th message as a bad row.
func (m *Messages) Reject(i int, reason string) { m.RejectCurable(i, reason, "") }

// RejectCurable is [Messages.Reject] for a message that a setting would cure.
func (m *Messages) RejectCurable(i int, reason string, cure fault.Cure) {
	message := m.At(i)
	m.Feed.RejectCurable(m.Offsets[i], message[:len(message)-1], reason, cure)
}
