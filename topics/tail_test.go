package topics

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

// A follower keeps the rows of a tail.
type follower struct {
	*fixture
	position Position
	rows     []string
	waiting  string
}

func (f *fixture) follower() *follower {
	return &follower{fixture: f, position: Position{Topic: f.topic}}
}

func (f *follower) next() (*Step, error) {
	return f.client.Tail(f.t.Context(), f.position, rows.Options{Columns: []string{"k", "v"}})
}

func (f *follower) catchUp() error {
	for {
		step, err := f.next()
		if err != nil {
			return err
		}
		if step.Source != nil {
			got, _, err := f.list(step.Source, nil)
			if err != nil {
				return err
			}
			f.rows = append(f.rows, got...)
		}
		f.position, f.waiting = step.Next, step.Waiting
		if step.Lag == 0 || step.Waiting != "" {
			return nil
		}
	}
}

// restart keeps only what a checkpoint would.
func (f *follower) restart() {
	stored, err := json.Marshal(f.position)
	testkit.Check(f.t, err)
	f.position = Position{}
	testkit.Check(f.t, json.Unmarshal(stored, &f.position))
}

func (f *follower) reaches(want ...[]string) {
	f.t.Helper()
	testkit.Check(f.t, f.catchUp())
	if !sameRows(f.rows, slices.Concat(want...)) {
		f.t.Fatalf("the follower has %d rows, want %d", len(f.rows), len(slices.Concat(want...)))
	}
}

func sameRows(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func TestATailCountsCompleteLoadsAndOtherProducers(t *testing.T) {
	f, a, b := newFixture(t), numbered("a", 9000), numbered("b", 9000)
	f.Create(f.topic, 3)
	tail := f.follower()
	tail.reaches()
	f.mustLoad(a, LoadOptions{})
	tail.reaches(a)
	f.abandon(b, Append)
	if tail.reaches(a); tail.waiting == "" {
		t.Error("it does not say that it waits")
	}
	f.mustLoad(b, LoadOptions{Mode: Append})
	f.Produce(f.Client(), f.topic, 2, "other,1")
	tail.restart()
	if tail.reaches(a, b, []string{"other,1"}); tail.waiting != "" {
		t.Error(tail.waiting)
	}
}

func TestATailRefusesToGoOnAfterItsRowsAreReplaced(t *testing.T) {
	a := numbered("a", 100)
	recreate := func(f *fixture, lines []string) {
		f.Delete(f.topic)
		f.Delete(JournalTopic(f.topic))
		f.Create(f.topic, 1)
		f.Produce(f.Client(), f.topic, 0, lines...)
	}
	for name, change := range map[string]func(f *fixture){
		"replace":           func(f *fixture) { f.mustLoad(numbered("b", 5), LoadOptions{Mode: Replace}) },
		"reload":            func(f *fixture) { f.Expire(f.topic, 0, 10); f.mustLoad(a, LoadOptions{}) },
		"re-created longer": func(f *fixture) { recreate(f, numbered("b", 150)) },
		"re-created alike":  func(f *fixture) { recreate(f, numbered("b", 100)) },
		"re-created short":  func(f *fixture) { recreate(f, numbered("b", 50)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.mustLoad(a, LoadOptions{})
			tail := f.follower()
			tail.reaches(a)
			change(f)
			tail.restart()
			if tail.position.TopicID == "" {
				t.Error("the position has no ID")
			}
			if err := tail.catchUp(); !errors.Is(err, ErrReplaced) {
				t.Fatalf("%d rows, and %v", len(tail.rows), err)
			}
			tail.position.TopicID = "" // as on an older broker
			if err := tail.catchUp(); !errors.Is(err, ErrReplaced) {
				t.Fatalf("%d rows, and %v", len(tail.rows), err)
			}
			want, _, err := f.list(f.open(Window{}))
			testkit.Check(t, err)
			f.follower().reaches(want)
		})
	}
}

func TestATailRefusesAfterItHasMissedMessages(t *testing.T) {
	f := newFixture(t)
	f.Create(f.topic, 1)
	tail := f.follower()
	tail.reaches()
	f.Produce(f.Client(), f.topic, 0, numbered("a", 10)...)
	f.Expire(f.topic, 0, 5)
	if err := tail.catchUp(); !errors.Is(err, ErrMissed) {
		t.Error(err)
	}
}

func TestAPositionOfFormat1MayLieWithinALoad(t *testing.T) {
	f, a := newFixture(t), numbered("a", 100)
	f.mustLoad(a, LoadOptions{})
	tail := f.follower()
	tail.reaches(a)
	tail.position.Offsets[0], tail.position.Landmarks, tail.rows = 60, nil, tail.rows[:60]
	tail.reaches(a)
}

func TestAStepIsReadOnceForEachStepOfTime(t *testing.T) {
	f, start := newFixture(t), time.Now().Add(-9*time.Hour).Truncate(time.Hour)
	f.Create(f.topic, 2)
	var records []*kgo.Record
	for i, minute := range []int{10, 200, 59, 60, 205} {
		records = append(records, &kgo.Record{Topic: f.topic, Partition: int32(i % 2), Value: fmt.Appendf(nil, "a,%d", minute), Timestamp: start.Add(time.Duration(minute) * time.Minute)})
	}
	f.Send(f.Client(), records...)
	f.mustLoad(numbered("now", 2), LoadOptions{Mode: Append})
	step, err := f.follower().next()
	testkit.Check(t, err)
	none, _, err := f.list(step.Source.Within(Window{To: start}), nil)
	testkit.Check(t, err)
	got := fmt.Sprint(none)
	for _, hour := range step.Source.Times(time.Hour) {
		lines, _, err := f.list(step.Source.Within(Window{hour, hour.Add(time.Hour)}), nil)
		testkit.Check(t, err)
		got += fmt.Sprint(lines)
	}
	if got != "[][a,10 a,59][a,60][a,205 a,200][now,0 now,1]" {
		t.Error(got)
	}
	recent := f.follower()
	recent.position.Since = start.Add(5 * time.Hour)
	recent.reaches(numbered("now", 2))
}

func TestATailOutlivesAnOutage(t *testing.T) {
	f, a := on(t, kafkatest.NewFake(t, kfake.NumBrokers(1))), numbered("a", 10)
	f.mustLoad(a, LoadOptions{})
	var isDown atomic.Bool
	f.Fake.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		return nil, errors.New("hang up"), isDown.Load()
	})
	isDown.Store(true)
	f.client.config.Patience = 100 * time.Millisecond
	tail := f.follower()
	if err := tail.catchUp(); !errors.Is(err, ErrUnreachable) || f.client.Health().FailingSince.IsZero() {
		t.Fatalf("%v, %+v", err, f.client.Health())
	}
	isDown.Store(false)
	f.client.config.Patience = DefaultPatience
	if tail.reaches(a); f.client.Health() != (Health{}) {
		t.Errorf("%+v", f.client.Health())
	}
}
