// Package rows reads tables in parallel and folds them into mergeable states.
//
//	source -> splits -> Arrow batches -> fold into a state -> merge states
//
// A [Source] is a table cut into splits: byte ranges of files ([Open]), or offset ranges
// of a Kafka topic. [Fold] hands the splits to workers. Each worker turns its splits into
// Arrow record batches that hold only the columns of the [Query], and adds them to its own
// [State]. Which worker gets which split is not fixed, so a state whose result must not
// depend on the number of workers has to be indifferent to order.
//
// CSV, JSON Lines and Parquet are read, plain or compressed. What a row means, such as which
// text is a number and which row is bad, is decided here alone and is kept in a [Schema].
package rows
