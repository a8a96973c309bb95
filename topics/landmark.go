package topics

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/base/table"
	"example.com/strata/topics/internal/recordbatch"
)

// A Landmark is a record by which a partition is recognised: offsets alone do not tell a topic
// from another of the same name. The zero value is none.
type Landmark struct {
	Offset int64  `json:"offset"`
	Digest uint64 `json:"digest,string"`
	// isConfirmed spares a tail from fetching it again while its partition stands still.
	isConfirmed bool
}

func landmarkOf(record *recordbatch.Record) Landmark {
	return Landmark{Offset: record.Offset, Digest: table.Mix(xxh3.Hash(record.Value), record.Timestamp) | 1}
}

// contradicts reports whether another record lies where this one lay. A gap there proves
// nothing, since compaction leaves gaps.
func (l Landmark) contradicts(found Landmark) bool {
	return l.Digest != 0 && found.Digest != 0 && l.Offset == found.Offset && l.Digest != found.Digest
}

func otherMessageError(topic string, partition int, offset int64) error {
	return replacedError(topic, fmt.Sprintf("offset %d of partition %d holds another message now, so the topic was re-created or cut back", offset, partition))
}

// findLandmark returns the first record at or after an offset, be it a message, an aborted one
// or a transaction's marker.
func (c *Client) findLandmark(ctx context.Context, topic string, partition int, offset int64) (Landmark, error) {
	var response fetched
	s := scanner{client: c, topic: topic}
	if err := s.fetch(ctx, int32(partition), offset, 1, &response); err != nil {
		return Landmark{}, err
	}
	var records recordbatch.Reader
	if err := records.Reset(response.first); err != nil {
		return Landmark{}, err
	}
	for records.Next() {
		if records.Offset >= offset {
			return landmarkOf(&records.Record), nil
		}
	}
	return Landmark{}, records.Err()
}

// moveLandmarks returns the landmarks at the end of a step, and checks those at its beginning.
func (c *Client) moveLandmarks(ctx context.Context, from Position, step, now []Range) ([]Landmark, error) {
	landmarks := make([]Landmark, len(step))
	copy(landmarks, from.Landmarks)
	// A partition without a landmark cannot vouch for its new messages, so all the others must.
	checksAll := false
	for p, r := range step {
		checksAll = checksAll || r.hasOffsets() && landmarks[p].Digest == 0
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxSenders)
	for p, r := range step {
		group.Go(func() (err error) {
			old := landmarks[p]
			if r.hasOffsets() || p >= len(from.Landmarks) && r.End > now[p].Begin {
				// This comes first, so that the old landmark vouches for the new one.
				if landmarks[p], err = c.findLandmark(ctx, from.Topic, p, r.End-1); err != nil {
					return err
				}
			} else if old.isConfirmed && !checksAll {
				return nil
			} else {
				landmarks[p].isConfirmed = true
			}
			return c.checkLandmark(ctx, from.Topic, p, old, now[p])
		})
	}
	return landmarks, group.Wait()
}

func (c *Client) checkLandmark(ctx context.Context, topic string, partition int, landmark Landmark, now Range) error {
	if landmark.Digest == 0 || landmark.Offset < now.Begin || landmark.Offset >= now.End {
		return nil
	}
	found, err := c.findLandmark(ctx, topic, partition, landmark.Offset)
	if err == nil && landmark.contradicts(found) {
		return otherMessageError(topic, partition, landmark.Offset)
	}
	return err
}
