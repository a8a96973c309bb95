//go:build cgo

package sql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/cure"
	"example.com/strata/internal/samplefile"
	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/rows"
	"example.com/strata/rows/files"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

const (
	// localPause lies between two looks at files, and remotePause between two at topics or URLs.
	localPause, remotePause = 250 * time.Millisecond, time.Second
	// quietTime is how long a table's files must stay as they are, since nothing else says that they are whole.
	quietTime = time.Second
	// graceTime is how long a problem may last unreported, as it does while a sample and its design are being replaced.
	graceTime = 2 * time.Second
)

// A version tells one state of an input from another.
type version struct {
	id string
	// written is zero if it is not known.
	written time.Time
}

// A watched input is loaded again whenever it has a new version.
type watched struct {
	input
	client *topics.Client
	// loaded is the version being served, and seen the newest, which has been there since seenAt.
	loaded, seen version
	seenAt       time.Time
	// failure is why the seen one could not be loaded at triedAt. Some problem has lasted since troubledAt.
	failure             error
	triedAt, troubledAt time.Time
	reported            string
	nextLook            time.Time
}

var errOnce = errors.New("a pipe can be read only once")

func (w *watched) version(job *cli.Job) (v version, err error) {
	if w.isTopic() {
		return w.topicVersion(job)
	}
	paths := []string{w.place}
	if w.flag == "sample" {
		if paths, err = w.sampleNames(job); err != nil {
			return v, err
		}
		for _, name := range paths {
			paths = append(paths, samplefile.DesignName(name))
		}
	}
	entries, err := files.List(job.Ctx(), paths, w.options)
	var id strings.Builder
	for _, entry := range entries {
		if entry.IsStream {
			return v, errOnce
		}
		fmt.Fprintln(&id, entry.Name, entry.Size, entry.Version)
		if info, err := os.Stat(entry.Name); err == nil && info.ModTime().After(v.written) {
			v.written = info.ModTime()
		}
	}
	v.id = id.String()
	return v, err
}

func (w *watched) topicVersion(job *cli.Job) (v version, err error) {
	if w.client == nil {
		if w.client, err = job.Connect(); err != nil {
			return v, err
		}
	}
	source, err := w.client.Open(job.Ctx(), w.place, topics.Window{}, w.options)
	if err != nil {
		return v, err
	}
	bounds, err := json.Marshal(source.Bounds())
	return version{id: string(bounds)}, err
}

// loadFirst tries again if a sample is just being replaced.
func (w *watched) loadFirst(job *cli.Job, engine *sqlengine.Engine) error {
	const tries = 10
	for try := 1; ; try++ {
		if job.IsSet("listen") || w.flag == "sample" && !w.isTopic() {
			w.loaded, _ = w.version(job) // Loading it will say what is wrong.
		}
		err := w.add(job, engine)
		if err == nil {
			return w.report(job, engine, "")
		}
		isMisfit := errors.Is(err, stratify.ErrOtherSample) || errors.Is(err, rows.ErrChanged)
		if w.flag != "sample" || !isMisfit || try == tries || time.Since(w.loaded.written) > time.Minute {
			return err
		}
		time.Sleep(localPause / 5)
		if now, _ := w.version(job); now.id == w.loaded.id {
			return err
		}
	}
}

// watch keeps the inputs up to date until ctx ends.
func watch(ctx context.Context, job *cli.Job, engine *sqlengine.Engine, inputs []*watched) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(localPause):
		}
		for _, w := range inputs {
			if began := time.Now(); began.After(w.nextLook) {
				w.look(job, engine)
				// Loading leaves at least half of the time to the clients.
				w.nextLook = time.Now().Add(time.Since(began))
				if w.isTopic() || store.IsURL(w.place) {
					w.nextLook = w.nextLook.Add(remotePause)
				}
			}
		}
	}
}

func (w *watched) look(job *cli.Job, engine *sqlengine.Engine) {
	problem := w.refresh(job, engine)
	if job.Ctx().Err() != nil {
		return
	}
	text := ""
	switch {
	case problem == nil:
		w.troubledAt = time.Time{}
	case w.troubledAt.IsZero():
		w.troubledAt = time.Now()
	case time.Since(w.troubledAt) > graceTime:
		text = cure.Explain(problem)
	}
	if text == w.reported {
		return
	}
	if text == "" {
		job.Notes.Printf("%s is up to date again.", w.name)
	} else {
		job.Notes.Printf("%s stays as it was: %s.", w.name, text)
	}
	if err := w.report(job, engine, text); err != nil {
		job.Notes.Printf("strata_inputs stays as it was: %v.", err)
	}
}

// refresh loads a new version, and returns why the one being served is not the newest.
func (w *watched) refresh(job *cli.Job, engine *sqlengine.Engine) error {
	const retryTime = 30 * time.Second
	now, err := w.version(job)
	switch {
	case errors.Is(err, errOnce) || err == nil && now.id == w.loaded.id:
		return nil
	case err != nil:
		return err
	case now.id != w.seen.id:
		w.seen, w.seenAt, w.failure = now, time.Now(), nil
	}
	if w.flag == "table" && time.Since(w.seenAt) < quietTime {
		return errors.New("its files are being written")
	}
	if w.failure != nil && time.Since(w.triedAt) < retryTime {
		return w.failure
	}
	w.failure, w.triedAt = w.add(job, engine), time.Now()
	if w.failure != nil {
		return w.failure
	}
	w.loaded = now
	return w.report(job, engine, w.reported)
}

func (w *watched) report(job *cli.Job, engine *sqlengine.Engine, problem string) error {
	w.reported = problem
	return engine.SetStatus(job.Ctx(), w.name, sqlengine.Status{Source: store.Redact(w.place), Written: w.loaded.written, Problem: problem})
}
