package topics

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
)

// spoken has the versions of each request that this package can use. The oldest are the first
// with transactions, and with a way to ask for a topic without creating it. None has tagged
// fields, which [checkLengths] does not read.
var spoken = map[protocol.ApiKey]struct{ oldest, newest int16 }{
	protocol.Produce:          {3, 8},
	protocol.Fetch:            {4, 11},
	protocol.ListOffsets:      {2, 5},
	protocol.Metadata:         {4, 8},
	protocol.CreateTopics:     {0, 4},
	protocol.InitProducerId:   {0, 1},
	protocol.FindCoordinator:  {0, 2},
	protocol.OffsetCommit:     {2, 7},
	protocol.SaslHandshake:    {1, 1},
	protocol.SaslAuthenticate: {0, 1},
}

// negotiate picks the newest version of each request that both sides have. A request with none
// fails only when it is needed, so a broker that cannot be written to can still be read.
func (c *conn) negotiate(ctx context.Context) error {
	c.versions = map[protocol.ApiKey]int16{protocol.ApiVersions: 0}
	offered, err := ask[*apiversions.Response](ctx, c, &apiversions.Request{})
	if err != nil {
		return err
	}
	if offered.ErrorCode != 0 {
		return kafka.Error(offered.ErrorCode)
	}
	for _, api := range offered.ApiKeys {
		key := protocol.ApiKey(api.ApiKey)
		if key == protocol.Metadata {
			c.hasTopicIDs = api.MinVersion <= metadataWithIDs && metadataWithIDs <= api.MaxVersion
		}
		own, isSpoken := spoken[key]
		if version := min(own.newest, api.MaxVersion); isSpoken && version >= max(own.oldest, api.MinVersion) {
			c.versions[key] = version
		}
	}
	return nil
}

func (c *conn) version(key protocol.ApiKey) (int16, error) {
	version, isShared := c.versions[key]
	if !isShared {
		return 0, final(fmt.Errorf("the broker at %s lacks the %v request in versions %d to %d", c.address, key, spoken[key].oldest, spoken[key].newest))
	}
	return version, nil
}
