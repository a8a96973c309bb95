package follow

import (
	_ "embed"
	"fmt"
	"html/template"
	"net/http"

	"example.com/strata/internal/ui/term"
)

//go:embed page.html
var pageText string

const timeLayout = "2006-01-02 15:04:05 MST"

// notes says first what is wrong, and then what the table leaves out.
func (s *status) notes() (alerts, notes []string) {
	if !s.isReachable() {
		alerts = append(alerts, fmt.Sprintf("The brokers have been unreachable since %s: %v. Strata keeps trying.", s.FailingSince.Format(timeLayout), s.Cause))
	}
	if s.waiting != "" {
		alerts = append(alerts, "Waiting: "+s.waiting)
	}
	if s.isThrottled() {
		notes = append(notes, "A broker's quota is slowing the reading.")
	}
	if s.bad > 0 {
		notes = append(notes, fmt.Sprintf("Left out %s since the start.", term.Plural(s.bad, "bad row")))
	}
	notes = append(notes, s.Notes...)
	if s.Groups > MostGroups {
		notes = append(notes, fmt.Sprintf("The table and the metrics have the first %s of %s.", term.Count(MostGroups), term.Plural(s.Groups, "group")))
	}
	return alerts, notes
}

func printable(texts []string) []string {
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = term.Printable(text)
	}
	return shown
}

func (b *board) servePage(w http.ResponseWriter, _ *http.Request) {
	s := b.read()
	var lines [][]string
	for i := range s.Table.Len {
		cells := printable(s.Table.Row(nil, i))
		for column := s.Table.Labels; column < len(cells); column++ {
			cells[column] = term.Grouped(cells[column])
		}
		lines = append(lines, cells)
	}
	alerts, notes := s.notes()
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	_ = template.Must(template.New("").Parse(pageText)).Execute(w, map[string]any{
		"Topic": term.Printable(s.topic), "Rows": term.Count(s.Rows), "Rate": term.Count(int64(s.rate)), "Lag": s.lagText(), "Time": s.time.Format(timeLayout),
		"Alerts": printable(alerts), "Notes": printable(notes), "Header": printable(s.Table.Header), "Lines": lines, "Labels": s.Table.Labels,
	})
}
