package beam

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/gcs"   // gs://
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // paths
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/s3"    // s3://

	"example.com/strata/internal/base/shards"
)

// A workDir is the start of the names of one pipeline's files.
type workDir string

const ordersFile = "-orders"

func shardFile(shard int) string { return fmt.Sprint("-shard", shard) }

func (d workDir) with(ctx context.Context, work func(filesystem.Interface) error) error {
	files, err := filesystem.New(ctx, string(d))
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }()
	return work(files)
}

func (d workDir) put(ctx context.Context, name string, value any) error {
	encoded, err := shards.Encode(value)
	if err != nil {
		return err
	}
	return d.with(ctx, func(files filesystem.Interface) error { return filesystem.Write(ctx, files, string(d)+name, encoded) })
}

func (d workDir) get(ctx context.Context, name string, into any) error {
	return d.with(ctx, func(files filesystem.Interface) error {
		encoded, err := filesystem.Read(ctx, files, string(d)+name)
		if err != nil {
			return err
		}
		return gob.NewDecoder(bytes.NewReader(encoded)).Decode(into)
	})
}

func (d workDir) remove(ctx context.Context, shardCount int) {
	_ = d.with(ctx, func(files filesystem.Interface) error {
		if remover, ok := files.(filesystem.Remover); ok {
			_ = remover.Remove(ctx, string(d)+ordersFile)
			for shard := outcomesShard; shard < shardCount; shard++ {
				_ = remover.Remove(ctx, string(d)+shardFile(shard))
			}
		}
		return nil
	})
}
