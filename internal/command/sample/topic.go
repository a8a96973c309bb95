package sample

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/strata/internal/cli/follow"
	"example.com/strata/rows"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

// stepOf returns the length of the steps in which a window moves: a round span of which it has at least 24.
func stepOf(window time.Duration) time.Duration {
	const second, minute, hour, day = time.Second, time.Minute, time.Hour, 24 * time.Hour
	step := second
	for _, round := range []time.Duration{
		2 * second, 5 * second, 10 * second, 20 * second, 30 * second, minute, 2 * minute, 5 * minute, 10 * minute, 20 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, max(day, (window / 24).Truncate(day)),
	} {
		if 24*round <= window {
			step = round
		}
	}
	return step
}

// windowStart returns the time of the oldest step that has any of the window.
func (k *keeper) windowStart(now time.Time) time.Time {
	return now.Add(-k.file.Window).Truncate(stepOf(k.file.Window)).UTC()
}

// A topicKeeper feeds a state from a topic, as a [follow.Subject].
type topicKeeper struct {
	*keeper
	client *topics.Client
	// isDirty says that the file lacks something, and isStale that the last sample does.
	isDirty, isStale bool
	view             *follow.View
}

func (k *keeper) newFollower() (*follow.Follower, *topicKeeper, error) {
	client, err := k.job.Connect()
	if err != nil {
		return nil, nil, err
	}
	if window := k.file.Window; window > 0 {
		k.job.Notes.Printf("The sample has the last %v by message time, in steps of %v.", window, stepOf(window))
	}
	subject := &topicKeeper{keeper: k, client: client, isStale: true}
	return &follow.Follower{Job: k.job, Client: client, Options: k.options, Subject: subject, Store: k.file.Name}, subject, nil
}

func (k *keeper) addTopic() (isChanged bool, err error) {
	follower, subject, err := k.newFollower()
	if err != nil {
		return false, err
	}
	report, err := follower.CatchUp()
	if err != nil {
		return false, err
	}
	k.job.NoteRead("Added", "of the topic "+k.job.String("topic"), report)
	subject.forget()
	return subject.isDirty, nil
}

func (k *topicKeeper) Position() topics.Position {
	topic := k.job.String("topic")
	position, isKnown := k.file.Topics[topic]
	if !isKnown {
		position.Topic = topic
	}
	if position.Offsets == nil && k.file.Window > 0 {
		position.Since = k.windowStart(time.Now())
	}
	return position
}

func (k *topicKeeper) Add(ctx context.Context, step *topics.Step) (*rows.Report, error) {
	report, state := &rows.Report{}, k.file.Clone()
	if step.Source != nil {
		add := func(source rows.Source, moment time.Time) error {
			name := fmt.Sprint(step.Next.Topic, step.Source.Bounds().Ranges, moment.Unix())
			added, err := k.add(ctx, state, stratify.Input{Source: source, Name: name, Time: moment, Continues: true})
			if err == nil {
				report.Add(&added.Report)
			}
			return err
		}
		if err := k.eachStepOfTime(step.Source, add); err != nil {
			return nil, err
		}
		k.isDirty, k.isStale = true, true
	}
	*k.file.State = *state
	k.file.Read += report.Rows
	k.file.SetPosition(step.Next)
	return report, nil
}

// eachStepOfTime visits the messages of the window step by step, or all at once if there is none.
func (k *topicKeeper) eachStepOfTime(source *topics.Source, visit func(rows.Source, time.Time) error) error {
	if k.file.Window == 0 {
		return visit(source, time.Time{})
	}
	now, step := time.Now(), stepOf(k.file.Window)
	// Messages from the future count as of now, or a wrong clock would leave them in the sample for good.
	newest := now.Truncate(step).UTC()
	if err := visit(source.Within(topics.Window{From: newest}), newest); err != nil {
		return err
	}
	// The newest come first, since they leave the older ones less room.
	for _, moment := range slices.Backward(source.Times(step)) {
		if moment.Before(newest) && !moment.Before(k.windowStart(now)) {
			if err := visit(source.Within(topics.Window{From: moment, To: moment.Add(step)}), moment); err != nil {
				return err
			}
		}
	}
	return nil
}

// forget lets go of the steps that have left the window.
func (k *topicKeeper) forget() {
	if k.file.Window > 0 && k.file.Forget(k.windowStart(time.Now())) {
		k.isDirty, k.isStale = true, true
	}
}
