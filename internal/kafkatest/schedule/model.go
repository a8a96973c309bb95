package schedule

import (
	"fmt"
	"maps"
	"slices"
)

// A row is one line, which is unique in its schedule.
type row struct {
	// key, partition and offset are known of other producers' rows only.
	key       string
	partition int32
	offset    int64
	isLoaded  bool
	// isExpired says that retention has deleted it, and isSuperseded that compaction may have.
	isExpired, isSuperseded bool
}

// A model says what a topic holds.
type model struct {
	// rows are those since the topic was last replaced or re-created, which generation counts.
	rows       map[string]row
	generation int
	loads      [][]string
	// isSuspect says that a load may no longer be whole, so that readers may refuse.
	isSuspect bool
	expiries  int
	made      int
}

func (m *model) newLines(count int) (lines []string) {
	for range count {
		m.made++
		lines = append(lines, fmt.Sprintf("row%d,%d", m.made, m.made%7))
	}
	return lines
}

func (m *model) replace() {
	m.rows, m.loads, m.isSuspect = map[string]row{}, nil, false
	m.generation++
}

// afterLoad returns the model once a load has completed.
func (m model) afterLoad(lines []string, replaces bool) model {
	m.rows = maps.Clone(m.rows)
	if replaces {
		m.replace()
	}
	for _, line := range lines {
		m.rows[line] = row{isLoaded: true}
	}
	m.loads = append(slices.Clone(m.loads), lines)
	return m
}

// judge says what is wrong with a result. Of the expired rows, it needs those that mustHave names.
func (m *model) judge(got []string, mayHaveExpired bool, mustHave func(line string) bool) error {
	seen := map[string]bool{}
	for _, line := range got {
		r, exists := m.rows[line]
		if !exists || seen[line] || r.isExpired && !mayHaveExpired {
			return fmt.Errorf("%q should not be there, or not twice", line)
		}
		seen[line] = true
	}
	for line, r := range m.rows {
		if !seen[line] && !r.isSuperseded && (!r.isExpired || mustHave(line)) {
			return fmt.Errorf("%q is missing", line)
		}
	}
	return nil
}

func (m *model) judgeRead(got []string) error {
	return m.judge(got, false, func(string) bool { return false })
}
