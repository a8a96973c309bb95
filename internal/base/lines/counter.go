package lines

import (
	"io"
	"sync"

	"example.com/strata/internal/base/table"
)

// A lineCounter finds line numbers on demand, so that clean input never pays for them.
// It goes on from where it last stopped, since rejected rows are described in order.
type lineCounter struct {
	mutex   sync.Mutex
	offset  int64
	ends    int64
	afterCR bool
	buffer  []byte
}

func (c *lineCounter) lineAt(file io.ReaderAt, offset int64) int64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.buffer == nil || offset < c.offset {
		c.offset, c.ends, c.afterCR, c.buffer = 0, 0, false, make([]byte, defaultSplitBytes)
	}
	for c.offset < offset {
		size, _ := file.ReadAt(c.buffer[:min(int64(len(c.buffer)), offset-c.offset)], c.offset)
		if size == 0 {
			break
		}
		text := c.buffer[:size]
		c.ends += int64(table.CountLineEnds(text))
		if c.afterCR && text[0] == '\n' {
			c.ends--
		}
		c.offset, c.afterCR = c.offset+int64(size), text[size-1] == '\r'
	}
	return c.ends + 1
}
