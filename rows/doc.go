// Package rows reads typed tables in parallel, and folds them into mergeable states.
//
//	source -> splits -> Arrow batches -> fold into a state -> merge states
//
// A [Source] is a table cut into splits. [Open] makes one of files, [Read] of an [io.Reader] and
// [FromRecords] of Arrow records; package topics makes one of a Kafka topic. Any type with the
// same methods is a source too: its [Reader] gives Arrow records to a [Sink].
//
// [Fold] hands the splits to workers. Each worker turns its splits into a [Batch] at a time, with
// only the columns of the [Query], and adds them to its own [State]. Which worker gets which split
// is not fixed, so a state whose result must not depend on the number of workers has to be
// indifferent to order.
//
// Parquet, Arrow and Avro declare their types. Those of CSV and JSON Lines are inferred from all of
// their rows, if the query asks for that. Each format is a package below this one.
package rows
