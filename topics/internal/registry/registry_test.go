package registry

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/wiretest"
)

func lookUp(t *testing.T, config Config, id int) (table.Writer, error) {
	client, err := New(config, 30*time.Second)
	testkit.Check(t, err)
	defer client.Close()
	client.patience = 500 * time.Millisecond
	return client.LookUp(t.Context(), messages.ID(wiretest.Framed(id, nil)))
}

func TestReferencesComeOnceAndBeforeTheirUsers(t *testing.T) {
	server := srfake.New()
	defer server.Close()
	for i, uses := range [][]string{{}, {"s0"}, {"s0"}, {"s1", "s2"}} {
		schema := sr.Schema{Schema: fmt.Sprint("text", i), Type: sr.TypeProtobuf}
		for _, subject := range uses {
			schema.References = append(schema.References, sr.SchemaReference{Name: subject, Subject: subject, Version: 1})
		}
		server.SeedSchema(fmt.Sprint("s", i), 1, i+1, schema)
	}
	// The first server is down.
	down := httptest.NewServer(nil)
	down.Close()
	w, err := lookUp(t, Config{URLs: []string{down.URL, server.URL()}}, 4)
	testkit.Check(t, err)
	wiretest.Equal(t, fmt.Sprint(w.Format, " ", w.Text, w.References), "protobuf text3[text0 text1 text2]")
}

func TestFailuresAreToldApart(t *testing.T) {
	const secret = "hunter2"
	for _, c := range []struct {
		status        int
		body, message string
	}{
		{http.StatusUnauthorized, secret, "refuses the login"},
		{http.StatusForbidden, secret, "does not let this user"},
		{http.StatusNotFound, "<html>" + secret, "is its path right?"},
		{http.StatusOK, "<html>", "does not answer as one"},
		{http.StatusOK, "{}", "gives no schema"},
		{http.StatusBadGateway, secret, "status 502"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) }))
		_, err := lookUp(t, Config{URLs: []string{server.URL}, Username: "me", Password: secret}, 7)
		server.Close()
		testkit.Fails(t, err, "fetching schema 7", server.URL, c.message)
		if strings.Contains(err.Error(), secret) || errors.Is(err, ErrUnreachable) != (c.status == http.StatusBadGateway) {
			t.Errorf("status %d gives %v", c.status, err)
		}
	}
}
