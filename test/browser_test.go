//go:build system

package test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"example.com/strata/internal/testkit"
)

// The widths of screens, in CSS pixels.
const (
	phoneWidth   = 390
	desktopWidth = 1280
)

// A browser is a headless Chromium with one tab, which ends with its test.
type browser struct {
	t   *testing.T
	ctx context.Context
	// faults has a line for each script that failed, each thing that was blocked, and each request to another host.
	faults syncBuffer
}

// newBrowser starts the chromium that is on the path. The test fails if a page has a fault.
func newBrowser(t *testing.T) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	testkit.Check(t, err)
	b := &browser{t: t}
	ctx, cancel := context.WithTimeout(context.Background(), hangTime)
	t.Cleanup(cancel)
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(b.watch), chromedp.WithAllocatorOptions(
		chromedp.ExecPath(program), chromedp.DisableGPU,
		// Chromium's sandbox does not start as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// With these, the browser reaches nothing but loopback.
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	))
	t.Cleanup(func() {
		cancel()
		if faults := b.faults.String(); faults != "" {
			t.Errorf("the browser reports:\n%s", faults)
		}
	})
	return b
}

func (b *browser) watch(event any) {
	fault := ""
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		fault = e.ExceptionDetails.Text + " " + e.ExceptionDetails.Exception.Description
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			fault = e.Entry.Text
		}
	case *network.EventRequestWillBeSent:
		if url := e.Request.URL; !strings.HasPrefix(url, "http://127.0.0.1:") && !strings.HasPrefix(url, "file:") && !strings.HasPrefix(url, "data:") {
			fault = "a request for " + url
		}
	}
	if fault != "" {
		_, _ = b.faults.Write([]byte(fault + "\n"))
	}
}

// do runs actions such as chromedp.Click.
func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Check(b.t, chromedp.Do(b.ctx, actions...))
}

// open loads an http://127.0.0.1 or a file:// page. At a phone's width it is laid out as a phone would,
// so a page without a viewport tag comes out far wider.
func (b *browser) open(url string, width int64) {
	b.t.Helper()
	var options []chromedp.EmulateViewportOption
	if width <= phoneWidth {
		options = append(options, chromedp.EmulateMobile, chromedp.EmulatePortrait)
	}
	b.do(chromedp.EmulateViewport(width, 844, options...), chromedp.Navigate(url))
}

// inPage returns the value of a JavaScript expression.
func inPage[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	testkit.Check(b.t, err)
	return value
}

// text returns the page's text as a reader sees it.
func (b *browser) text() string {
	b.t.Helper()
	return inPage[string](b, "document.body.innerText")
}

// checkFits fails if the page is wider than a screen, or has text too small to read there.
func (b *browser) checkFits(width int64) {
	b.t.Helper()
	if got := inPage[int64](b, "document.documentElement.scrollWidth"); got > width {
		b.t.Errorf("the page is %d pixels wide on a screen of %d", got, width)
	}
	const smallest = `[...document.body.querySelectorAll("*")].reduce((least, e) => Math.min(least, parseFloat(getComputedStyle(e).fontSize)), 100)`
	if got := inPage[float64](b, smallest); got < 12 {
		b.t.Errorf("the page has text of %g pixels", got)
	}
}

// printA4 prints the page, and returns the text of each sheet. It needs pdftotext.
func (b *browser) printA4() []string {
	b.t.Helper()
	pdf, err := chromedp.Run(b.ctx, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
	testkit.Check(b.t, err)
	path := filepath.Join(b.t.TempDir(), "page.pdf")
	testkit.Check(b.t, os.WriteFile(path, pdf, 0o600))
	text := prepare(b.t, "pdftotext", "-layout", path, "-").start().wait().OK(b.t).Out
	return strings.Split(strings.TrimSuffix(text, "\f"), "\f")
}
