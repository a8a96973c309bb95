package store

import (
	"container/list"
	"context"
	"os"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Requests is how many may be under way at once. A request mostly waits, so far more pay off than
// there are processors.
const Requests = 64

// Limits say how many of the bytes that were downloaded are kept.
type Limits struct{ Memory, Disk int64 }

// DefaultLimits let both passes over a few gigabytes do with one download.
var DefaultLimits = Limits{Memory: 256 << 20, Disk: 4 << 30}

// A Cache downloads pieces of objects, and keeps the newest in memory. Older ones go to a temporary
// file while that has room, and are otherwise downloaded again if they are needed.
type Cache struct {
	ctx      context.Context
	cancel   context.CancelFunc
	limits   Limits
	requests *semaphore.Weighted
	loading  sync.WaitGroup

	// mutex also guards the readers and their pieces.
	mutex sync.Mutex
	// resident has the pieces in memory, the oldest first.
	resident               list.List
	memoryBytes, diskBytes int64
	disk                   *os.File
}

// A piece is a range of an object that is, or will be, at hand.
type piece struct {
	Range
	reader *Reader
	// run counts the bytes that were read in order up to its end.
	run int64
	// loaded is closed once err or data is set.
	loaded chan struct{}
	err    error

	// data is nil again once the bytes are on disk, at diskAt.
	data      []byte
	diskAt    int64
	residence *list.Element
}

// NewCache returns a cache whose downloads end with ctx. It must be closed.
func NewCache(ctx context.Context, limits Limits) *Cache {
	c := &Cache{limits: limits, requests: semaphore.NewWeighted(Requests)}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c
}

// Close ends the downloads, and removes the temporary file.
func (c *Cache) Close() {
	c.cancel()
	c.loading.Wait()
	if c.disk != nil {
		_ = c.disk.Close()
		_ = os.Remove(c.disk.Name())
	}
}

func (c *Cache) download(p *piece) ([]byte, error) {
	if err := c.requests.Acquire(c.ctx, 1); err != nil {
		return nil, context.Cause(c.ctx)
	}
	defer c.requests.Release(1)
	data := make([]byte, p.End-p.Begin)
	return data, Read(c.ctx, p.reader.object, data, p.Begin)
}

func (c *Cache) load(p *piece) {
	data, err := c.download(p)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	defer close(p.loaded)
	if p.err = err; err != nil {
		p.reader.remove(p)
		return
	}
	for c.resident.Len() > 0 && c.memoryBytes+int64(len(data)) > c.limits.Memory {
		c.evict(c.resident.Front().Value.(*piece))
	}
	p.data, p.residence = data, c.resident.PushBack(p)
	c.memoryBytes += int64(len(data))
}

func (c *Cache) leaveMemory(p *piece) {
	if p.residence != nil {
		c.resident.Remove(p.residence)
		c.memoryBytes -= p.End - p.Begin
		p.residence = nil
	}
}

// evict lets go of the mutex while it writes. A full disk only costs another download.
func (c *Cache) evict(p *piece) {
	c.leaveMemory(p)
	size, at := p.End-p.Begin, c.diskBytes
	if at+size > c.limits.Disk || !c.openDisk() {
		p.reader.remove(p)
		return
	}
	c.diskBytes += size
	c.mutex.Unlock()
	_, err := c.disk.WriteAt(p.data, at)
	c.mutex.Lock()
	if err != nil {
		c.limits.Disk = 0
		p.reader.remove(p)
		return
	}
	p.data, p.diskAt = nil, at
}

func (c *Cache) openDisk() bool {
	if c.disk == nil {
		disk, err := os.CreateTemp("", "strata-*")
		if err != nil {
			c.limits.Disk = 0
			return false
		}
		// Unlinked now, it cannot outlive even a killed process. Windows refuses; see Close.
		_ = os.Remove(disk.Name())
		c.disk = disk
	}
	return true
}

// copy waits for a piece, and fills buffer with its bytes from an offset of the object on.
func (c *Cache) copy(buffer []byte, p *piece, offset int64) error {
	<-p.loaded
	if p.err != nil {
		return p.err
	}
	c.mutex.Lock()
	data, diskAt := p.data, p.diskAt
	c.mutex.Unlock()
	if data != nil {
		copy(buffer, data[offset-p.Begin:])
		return nil
	}
	_, err := c.disk.ReadAt(buffer, diskAt+offset-p.Begin)
	return err
}
