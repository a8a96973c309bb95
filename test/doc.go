// Package test holds the suites that run the built commands as processes. They need the build
// tag system, and those with real servers need Java, Maven, kcat and PostgreSQL. Those of pages need
// Chromium and pdftotext; see .ci/run.
package test
