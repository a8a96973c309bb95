package broker

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A batchHeader begins each record batch in a segment file.
type batchHeader struct {
	First                 int64
	Length, LeaderEpoch   int32
	Magic                 int8
	CRC                   uint32
	Attributes            int16
	LastDelta             int32
	FirstTime, LatestTime int64
	Producer              int64
	ProducerEpoch         int16
	Sequence, Count       int32
}

const (
	headerSize       = 61
	beforeLength     = 12 // the bytes that Length leaves out
	beforeChecked    = 21 // the bytes that CRC leaves out
	transactionalBit = 0x10
	controlBit       = 0x20
)

// listSegments returns the first offset of each segment in a partition's directory, in order.
func listSegments(dir string) (bases []int64, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name, isSegment := strings.CutSuffix(entry.Name(), ".dat")
		if base, err := strconv.ParseInt(name, 10, 64); isSegment && err == nil {
			bases = append(bases, base)
		}
	}
	slices.Sort(bases)
	return bases, err
}

// scanSegment visits the header of each whole batch, cuts off one that a crash has torn, and
// returns the size that is left.
func scanSegment(path string, visit func(*batchHeader)) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	for size+headerSize <= info.Size() {
		var header batchHeader
		if err := binary.Read(io.NewSectionReader(file, size, headerSize), binary.BigEndian, &header); err != nil {
			return 0, err
		}
		end := size + beforeLength + int64(header.Length)
		if end < size+headerSize || end > info.Size() {
			break
		}
		// Each batch is synced before the next is written, so only the last can be half on disk.
		if end == info.Size() {
			sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
			if _, err := io.Copy(sum, io.NewSectionReader(file, size+beforeChecked, end-size-beforeChecked)); err != nil {
				return 0, err
			}
			if sum.Sum32() != header.CRC {
				break
			}
		}
		visit(&header)
		size = end
	}
	if size < info.Size() {
		err = os.Truncate(path, size)
	}
	return size, err
}
