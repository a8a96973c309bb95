package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

// kfake saves two things only when it stops in good order. Without its producers' sequence
// numbers, it stores a repeated batch twice. Without a partition's snapshot, it reads the whole
// partition into memory. So both are made from the segments before it starts, in its own format.

type snapshot struct {
	Version   int       `json:"version"`
	End       int64     `json:"high_watermark"`
	StableEnd int64     `json:"last_stable_offset"`
	Begin     int64     `json:"log_start_offset"`
	Epoch     int32     `json:"epoch"`
	Segments  []segment `json:"segments"`
}

type segment struct {
	Base int64 `json:"base_offset"`
	Size int64 `json:"size"`
}

// A window has the last batches of one producer in one partition, as a ring.
type window struct {
	Producer  int64      `json:"pid"`
	Topic     string     `json:"topic"`
	Partition int        `json:"partition"`
	Batches   [5]receipt `json:"entries"`
	Count     int        `json:"count"`
	At        int        `json:"at"`
	Epoch     int16      `json:"epoch"`
	Seen      bool       `json:"seen"`
	Next      int32      `json:"next_seq"`
}

type receipt struct {
	First  int32 `json:"first_seq"`
	Next   int32 `json:"next_seq"`
	Offset int64 `json:"offset"`
}

func (w *window) add(batch *batchHeader) {
	if batch.ProducerEpoch != w.Epoch {
		w.Epoch, w.Count, w.At = batch.ProducerEpoch, 0, 0
	}
	w.Next = int32((int64(batch.Sequence) + int64(batch.Count)) % math.MaxInt32)
	w.Batches[w.At] = receipt{batch.Sequence, w.Next, batch.First}
	w.At = (w.At + 1) % len(w.Batches)
	w.Count = min(w.Count+1, len(w.Batches))
}

// recoverData prepares kfake's directory. What it cannot write, it reports to the guard, so that
// topics on a full disk can still be read.
func recoverData(dir string, guard *diskGuard) error {
	var stored struct {
		Topics []struct {
			Name       string
			Partitions int
		}
	}
	if found, err := readJSON(filepath.Join(dir, "topics.json"), &stored); !found || err != nil {
		return err
	}
	var windows []*window
	for _, topic := range stored.Topics {
		for partition := range topic.Partitions {
			own, err := recoverPartition(filepath.Join(dir, "partitions", fmt.Sprintf("%s-%d", url.PathEscape(topic.Name), partition)), guard)
			if err != nil {
				return err
			}
			for _, w := range own {
				w.Topic, w.Partition = topic.Name, partition
				windows = append(windows, w)
			}
		}
	}
	writeJSON(filepath.Join(dir, "seq_windows.json"), map[string]any{"version": 1, "windows": windows}, guard)
	return nil
}

func recoverPartition(dir string, guard *diskGuard) (map[int64]*window, error) {
	bases, err := listSegments(dir)
	if err != nil || len(bases) == 0 {
		return nil, err
	}
	windows, hasTransactions := map[int64]*window{}, false
	now := snapshot{Version: 1, Begin: bases[0], End: bases[0]}
	for _, base := range bases {
		size, err := scanSegment(filepath.Join(dir, fmt.Sprint(base, ".dat")), func(batch *batchHeader) {
			now.End, now.Epoch = batch.First+int64(batch.LastDelta)+1, batch.LeaderEpoch
			hasTransactions = hasTransactions || batch.Attributes&transactionalBit != 0
			if batch.Producer < 0 || batch.Attributes&controlBit != 0 {
				return
			}
			if windows[batch.Producer] == nil {
				windows[batch.Producer] = &window{Producer: batch.Producer, Seen: true}
			}
			windows[batch.Producer].add(batch)
		})
		if err != nil {
			return nil, err
		}
		now.Segments = append(now.Segments, segment{base, size})
	}
	path := filepath.Join(dir, "snapshot.json")
	var old snapshot
	_, _ = readJSON(path, &old) // One that cannot be read is replaced.
	// Only kfake's own replay finds out which transactions were aborted.
	if !hasTransactions && !slices.Equal(old.Segments, now.Segments) {
		now.Begin, now.StableEnd = max(now.Begin, old.Begin), now.End
		writeJSON(path, now, guard)
	}
	return windows, nil
}

func readJSON(path string, into any) (found bool, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return true, fmt.Errorf("reading %s: %w", path, err)
	}
	return true, nil
}

// writeJSON need not be atomic or durable, since each start makes these files again.
func writeJSON(path string, value any, guard *diskGuard) {
	text, err := json.Marshal(value)
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		_ = os.Remove(path) // kfake would refuse half a file.
		guard.fail(err)
	}
}
