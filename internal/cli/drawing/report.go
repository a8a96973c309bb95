package drawing

import (
	"io"
	"time"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/report"
)

// WriteReport writes the page of -report, with the job's input and today's date.
func WriteReport(job *cli.Job, w io.Writer, content report.Content) error {
	content.Input, content.Date, content.Progress = job.Input, time.Now(), job.Notes.Progress("report")
	return report.Write(job.Ctx(), w, content)
}
