package statefile

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/store"
	"example.com/strata/rows/files"
)

// An Input is a file or a pipe that a state has read.
type Input struct {
	Label string `json:"label"`
	// Versions has the version of each file in which it was found, by absolute name. Such a file is
	// passed over unread.
	Versions map[string]string `json:"versions,omitempty"`
	// Digest identifies all of its bytes.
	Digest string `json:"digest,omitempty"`
	// Starts has hashes of ever longer starts, the last of which is its head and has HeadBytes.
	// There is none if it had no rows.
	Starts    []uint64 `json:"starts,omitempty"`
	HeadBytes int      `json:"head_bytes,omitempty"`
}

// The starts of so many lines show that one file has grown from another. Fewer might be a common preamble.
const fewLines, manyLines = 64, 512

// marks returns the starts by which a later content is taken for this input: its head, and its
// first [manyLines].
func (in *Input) marks() []uint64 { return in.Starts[min(1, len(in.Starts)-1):] }

func (in *Input) head() uint64 { return in.Starts[len(in.Starts)-1] }

// overlaps reports that both begin alike for as long as can be told of the shorter.
func (in *Input) overlaps(other *Input) bool {
	shared := min(len(in.Starts), len(other.Starts)) - 1
	return in.head() == other.head() || shared > 0 && in.Starts[shared-1] == other.Starts[shared-1] ||
		slices.Contains(in.Starts, other.head()) || slices.Contains(other.Starts, in.head())
}

// newHash starts with the values that a path gives to columns, since they are part of the rows.
func newHash(content *files.Content) *xxh3.Hasher {
	hash := xxh3.New()
	for _, p := range content.Partitions {
		fmt.Fprintf(hash, "%q=%q,%t/", p.Name, p.Value, p.IsNull)
	}
	return hash
}

// eachStart gives the hash of a head up to each line end that is wanted, and of all of it.
func eachStart(content *files.Content, isWanted func(length, lines int) bool, visit func(hash uint64)) {
	hash, head, done := newHash(content), content.Head, 0
	if content.IsText {
		head = bytes.TrimRight(head, "\r\n")
		for at, lines := 0, 1; ; lines++ {
			length := bytes.IndexByte(head[at:], '\n')
			if length < 0 {
				break
			}
			end := len(bytes.TrimRight(head[:at+length], "\r\n"))
			if end > done && isWanted(end, lines) {
				_, _ = hash.Write(head[done:end])
				done = end
				visit(hash.Sum64())
			}
			at += length + 1
		}
	}
	_, _ = hash.Write(head[done:])
	visit(hash.Sum64())
}

func newInput(content *files.Content) *Input {
	in := &Input{Label: content.Label(), HeadBytes: len(content.Head)}
	if content.IsText {
		in.HeadBytes = len(bytes.TrimRight(content.Head, "\r\n"))
	}
	isMilestone := func(_, lines int) bool { return lines == fewLines || lines == manyLines }
	eachStart(content, isMilestone, func(hash uint64) { in.Starts = append(in.Starts, hash) })
	return in
}

// An index finds the inputs of a ledger by their names and by their contents.
type index struct {
	*Ledger
	byName map[string][]*Input
	byMark map[uint64]*Input
	// headSizes has every [Input.HeadBytes].
	headSizes map[int]bool
}

func newIndex(ledger *Ledger) *index {
	x := &index{ledger, map[string][]*Input{}, map[uint64]*Input{}, map[int]bool{}}
	for _, in := range ledger.Inputs {
		x.list(in)
	}
	return x
}

func (x *index) list(in *Input) {
	for name := range in.Versions {
		x.byName[name] = append(x.byName[name], in)
	}
	if len(in.Starts) > 0 {
		for _, mark := range in.marks() {
			x.byMark[mark] = in
		}
		x.headSizes[in.HeadBytes] = true
	}
}

// dropStarts is for an input that gave no rows, and so can double none.
func (x *index) dropStarts(in *Input) {
	for _, mark := range in.marks() {
		delete(x.byMark, mark)
	}
	in.Starts, in.HeadBytes = nil, 0
}

// fullName returns "" for a pipe, whose name says nothing of what it holds.
func fullName(entry *files.Entry) string {
	if entry.Version == "" {
		return ""
	}
	name, err := filepath.Abs(entry.Name)
	if err != nil || store.IsURL(entry.Name) {
		return entry.Name
	}
	return name
}

// isUnchanged reports that a file is one that has been read, and has not been written since.
func (x *index) isUnchanged(entry *files.Entry) bool {
	name := fullName(entry)
	return slices.ContainsFunc(x.byName[name], func(in *Input) bool { return in.Versions[name] == entry.Version })
}

// beginningOf returns an input with one of whose marks a content begins, or nil.
func (x *index) beginningOf(content *files.Content) (found *Input) {
	eachStart(content, func(length, lines int) bool { return x.headSizes[length] || lines == manyLines }, func(hash uint64) {
		if in := x.byMark[hash]; in != nil {
			found = in
		}
	})
	return found
}

// foundIn records that a file holds an input, and returns the others that it used to hold.
func (x *index) foundIn(in *Input, entry *files.Entry) (displaced []*Input) {
	name := fullName(entry)
	if name == "" {
		return nil
	}
	for _, other := range x.byName[name] {
		if other != in {
			delete(other.Versions, name)
			displaced = append(displaced, other)
		}
	}
	if in.Versions == nil {
		in.Versions = map[string]string{}
	}
	in.Versions[name], x.byName[name] = entry.Version, []*Input{in}
	return displaced
}

// tidy drops the inputs that had no rows and are no longer anywhere.
func (x *index) tidy() {
	x.Inputs = slices.DeleteFunc(x.Inputs, func(in *Input) bool { return len(in.Starts) == 0 && len(in.Versions) == 0 })
}

// isListed reports that some file of a listing holds the input.
func (in *Input) isListed(names map[string]bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(in.Versions)), func(name string) bool { return names[name] })
}
