package pass1

import (
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

func TestMessagesOfAnotherProducer(t *testing.T) {
	cluster := kafkatest.New(t)
	ip, input, output := " -ip "+cluster.Address, cluster.Topic("in"), cluster.Topic("statistics")
	cluster.Create(input, 1)
	cluster.Produce(cluster.Client(), input, 0, `{"k":"b","v":5}`, `{"v":1,"k":"a"}`, `{"k":"a","v":3}`)
	line := ip + " -keys k -aggr v -json -input-topic " + input

	printed := clitest.Run(t, Command(), line+" -output-topic "+output).OK(t, "Read 3 rows", "2 strata")
	testkit.Contains(t, printed.Lines()[0], `"key":{"k":"a"},"count":2`, `"mean":2,`)
	testkit.Contains(t, printed.Lines()[1], `"key":{"k":"b"},"count":1`, `"mean":5,`)
	if published := clitest.Run(t, cat.Command(), output+ip).OK(t).Out; published != printed.Out {
		t.Errorf("the topic holds\n%s", published)
	}
	clitest.Run(t, Command(), line+" -output-topic "+input).Refused(t, cli.WrongUsage, "must differ")
}
