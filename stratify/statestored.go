package stratify

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/base/infer"
	"example.com/strata/rows"
	"example.com/strata/stratify/internal/reserve"
)

// stateMagic starts a state, and is followed by a byte with [formatVersion].
const stateMagic = "Strata state\n"

// A storedState is the first block of a state. For each step follow its statistics and its segments.
type storedState struct {
	Spec       Spec            `json:"spec"`
	IsResolved bool            `json:"resolved"`
	Budget     Budget          `json:"budget"`
	Seed       uint64          `json:"seed,string"`
	Steps      []storedStep    `json:"steps"`
	Forgotten  *rows.Schema    `json:"forgotten,omitempty"`
	Note       json.RawMessage `json:"note,omitempty"`
}

type storedStep struct {
	Time     time.Time     `json:"time,omitzero"`
	Forms    []infer.Forms `json:"forms"`
	Segments int           `json:"segments"`
}

// Save writes the state for [LoadState], with a note of the caller's, such as which inputs it has.
func (s *State) Save(w io.Writer, note json.RawMessage) error {
	head := storedState{Spec: s.Spec, IsResolved: s.isResolved, Budget: s.Budget, Seed: s.Seed, Forgotten: s.forgotten, Note: note}
	for _, step := range s.steps {
		head.Steps = append(head.Steps, storedStep{step.time, step.forms, len(step.rows)})
	}
	block, err := json.Marshal(head)
	if err != nil {
		return err
	}
	hash := xxh3.New()
	out := &blockWriter{Writer: io.MultiWriter(w, hash)}
	out.write(append([]byte(stateMagic), formatVersion))
	out.block(block)
	for _, step := range s.steps {
		sums := bytes.NewBuffer(block[:0])
		if err := step.sums.Save(sums); err != nil {
			return err
		}
		out.block(sums.Bytes())
		for _, segment := range step.rows {
			block = segment.Append(block[:0])
			out.block(block)
		}
	}
	out.write(binary.LittleEndian.AppendUint64(nil, hash.Sum64()))
	return out.err
}

// A blockWriter keeps its first error.
type blockWriter struct {
	io.Writer
	err error
}

func (w *blockWriter) write(data []byte) {
	if w.err == nil {
		_, w.err = w.Write(data)
	}
}

func (w *blockWriter) block(data []byte) {
	w.write(binary.LittleEndian.AppendUint64(nil, uint64(len(data))))
	w.write(data)
}

// blocks are the bytes that are still to be read.
type blocks []byte

const wordBytes = 8

// next returns nil if there is no whole block.
func (b *blocks) next() []byte {
	if len(*b) < wordBytes || binary.LittleEndian.Uint64(*b) > uint64(len(*b)-wordBytes) {
		return nil
	}
	end := wordBytes + int(binary.LittleEndian.Uint64(*b))
	block := (*b)[wordBytes:end:end]
	*b = (*b)[end:]
	return block
}

// LoadState reads what [State.Save] wrote. The state goes on using the memory of data.
func LoadState(data []byte) (state *State, note json.RawMessage, err error) {
	rest, isState := bytes.CutPrefix(data, []byte(stateMagic))
	switch end := len(data) - wordBytes; {
	case !isState:
		return nil, nil, errors.New("it is not the state of a sample")
	case len(rest) > 0 && rest[0] > formatVersion:
		return nil, nil, fmt.Errorf("the state has format %d, but this release reads up to %d; upgrade Strata", rest[0], formatVersion)
	case len(rest) <= wordBytes || xxh3.Hash(data[:end]) != binary.LittleEndian.Uint64(data[end:]):
		return nil, nil, errors.New("the state is damaged or cut short: its checksum does not match")
	}
	if state, note, err = restoreState(rest[1 : len(rest)-wordBytes]); err != nil {
		return nil, nil, fmt.Errorf("the state is damaged: %w", err)
	}
	return state, note, nil
}

func restoreState(data blocks) (*State, json.RawMessage, error) {
	var head storedState
	if err := json.Unmarshal(data.next(), &head); err != nil {
		return nil, nil, err
	}
	s := &State{Spec: head.Spec, Budget: head.Budget, Seed: head.Seed, isResolved: head.IsResolved, forgotten: head.Forgotten}
	if s.forgotten != nil && len(s.forgotten.Types) != len(s.forgotten.Columns) {
		return nil, nil, errUneven
	}
	if s.isResolved {
		if err := s.Spec.validate(); err != nil {
			return nil, nil, err
		}
	}
	for _, stored := range head.Steps {
		step, err := restoreStep(stored, &data, s.Spec.plain())
		if err != nil {
			return nil, nil, err
		}
		s.steps = append(s.steps, step)
	}
	return s, head.Note, s.Budget.Validate()
}

func restoreStep(stored storedStep, data *blocks, spec Spec) (*holding, error) {
	step := &holding{time: stored.Time, forms: stored.Forms}
	sums := data.next()
	if stored.Segments < 0 || stored.Segments > len(*data)/wordBytes {
		return nil, errUneven
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		step.sums, err = LoadStatistics(sums)
		return err
	})
	step.rows = make(reserve.Rows, stored.Segments)
	for i := range step.rows {
		block := data.next()
		group.Go(func() (err error) {
			step.rows[i], err = reserve.ReadSegment(block, spec.Summed())
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if spec.difference(&step.sums.Spec) != "" || len(step.forms) != len(step.sums.Schema.Types) || len(step.forms) == 0 || !step.rows.AreWithin(len(step.sums.Strata)) {
		return nil, errUneven
	}
	return step, nil
}
