package strata_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/sketch"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/wiretest"
)

const registryPassword = "hunter2"

// lockedRegistry has two versions of a schema, behind TLS and a login.
func lockedRegistry(t *testing.T) (url, authority string) {
	registry := srfake.NewRegistry(srfake.WithAuth("Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+registryPassword))))
	fields := []string{"buyer " + wiretest.Record("Buyer", "city 'string'"), "amount 'long'"}
	registry.SeedSchema("sales", 1, 1, sr.Schema{Schema: wiretest.Record("Sale", fields...)})
	registry.SeedSchema("sales", 2, 2, sr.Schema{Schema: wiretest.Record("Sale", append(fields, "unit 'string','default':'EUR'")...)})
	server := httptest.NewUnstartedServer(registry.Handler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, testkit.File(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
}

// sendSales sends the sales with some amounts under one version, and returns them as CSV with the second's columns.
func sendSales(c *kafkatest.Cluster, version, from, to int) (text string) {
	var messages []string
	for amount := from; amount < to; amount++ {
		city, unit := fmt.Sprint("c", amount%3), "EUR"
		payload := wiretest.Avro(city, amount)
		if version == 2 {
			unit, payload = "USD", wiretest.Avro(payload, "USD")
		}
		messages, text = append(messages, wiretest.Framed(version, payload)), text+fmt.Sprintf("%s,%d,%s\n", city, amount, unit)
	}
	c.Produce(c.Client(), c.Topic("in"), 0, messages...)
	return text
}

func TestARegisteredTopicGivesWhatAFileGives(t *testing.T) {
	const spec, budget = " -keys buyer.city,unit -aggr twice -derive twice=2*amount -filter amount>9 ", " -M 30 -seed 5 "
	c := kafkatest.New(t)
	c.Create(c.Topic("in"), 1)
	text := "buyer.city,amount,unit\n" + sendSales(c, 1, 0, 900) + sendSales(c, 2, 900, 1000)
	j := newJobs(c)
	url, authority := lockedRegistry(t)
	config := " -config " + testkit.File(t, "client.properties", "schema.registry.url="+url+"\nbasic.auth.user.info=me:"+registryPassword+"\nschema.registry.ssl.truststore.location="+authority) + " "

	first := clitest.Run(t, pass1.Command(), j.first+config+spec).OK(t, "6 strata")
	sendSales(c, 1, 0, 5)
	out := filepath.Join(t.TempDir(), "sample.csv")
	second := clitest.Run(t, pass2.Command(), j.second+budget+"-out "+out).OK(t, "Left out 5 messages")
	wiretest.Equal(t, testkit.Read(t, out), clitest.Run(t, sample.Command(), testkit.File(t, "in.csv", text)+spec+budget).OK(t).Out)
	if printed := clitest.Run(t, cat.Command(), j.load+config+"-header").OK(t); !strings.HasPrefix(printed.Out, text) {
		t.Errorf("cat prints\n%.300s", printed.Out)
	}
	journal := clitest.Run(t, cat.Command(), j.ip+"-all "+j.statistics+".strata").OK(t)
	stored := journal.Out + testkit.Read(t, out+".design.json")
	if testkit.Contains(t, stored, `"framing"`); strings.Contains(stored+first.Notes+second.Notes, registryPassword) {
		t.Error("the password was kept")
	}
}

func TestFramedMessagesAreRefusedWithTheirCure(t *testing.T) {
	c := kafkatest.New(t)
	c.Create(c.Topic("in"), 1)
	sendSales(c, 1, 0, 10)
	j := newJobs(c)
	const framing, flag = "the framing of Confluent's schema registry", "name the registry with -schema-registry"
	clitest.Run(t, cat.Command(), j.load).Refused(t, 1, framing, flag)
	clitest.Run(t, sketch.Command(), j.load+"-hll amount").Refused(t, 1, framing, flag)
	clitest.Run(t, sketch.Command(), j.load+"-hll amount -follow").Refused(t, 1, framing, flag)

	url, authority := lockedRegistry(t)
	trusted := " -schema-registry-ca " + authority
	for flags, cure := range map[string]string{
		"":                                  flag,
		"-bad-rows skip":                    flag,
		"-schema-registry " + url:           "-schema-registry-ca",
		"-schema-registry " + url + trusted: "needs a login; give -schema-registry-username",
		"-schema-registry " + strings.Replace(url, "//", "//me:no/"+registryPassword+"@", 1) + trusted: "refuses the login",
		"-schema-registry ftp://me:" + registryPassword + "@":                                          "is not a URL",
	} {
		refused := clitest.Run(t, pass1.Command(), j.first+"-keys buyer.city -aggr amount "+flags)
		if refused.Refused(t, 1, cure); strings.Contains(refused.Notes, registryPassword) {
			t.Errorf("the password is in %s", refused.Notes)
		}
	}
}

func TestAFollowerGoesOnUnderANewSchema(t *testing.T) {
	c := kafkatest.New(t)
	c.Create(c.Topic("in"), 1)
	url, authority := lockedRegistry(t)
	t.Setenv("STRATA_SCHEMA_REGISTRY_PASSWORD", registryPassword)
	checkpoint := filepath.Join(t.TempDir(), "checkpoint")
	line := fmt.Sprintf("%s -follow -interval 20ms -checkpoint %s -derive tens=amount-amount%%10 -theta tens -json -schema-registry %s -schema-registry-ca %s -schema-registry-username me",
		newJobs(c).load, checkpoint, url, authority)
	for version := 1; version <= 2; version++ {
		sendSales(c, version, 100*(version-1), 100*version)
		got := clitest.RunUntil(t, sketch.Command(), line, func() bool {
			stored, _ := os.ReadFile(checkpoint)
			return strings.Contains(string(stored), fmt.Sprintf(`"offsets":[%d]`, 100*version))
		}).OK(t)
		testkit.Contains(t, got.Out, fmt.Sprintf(`"estimate":%d,`, 10*version))
	}
	if strings.Contains(testkit.Read(t, checkpoint), registryPassword) {
		t.Error("the checkpoint has the password")
	}
}
