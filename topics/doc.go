// Package topics reads Kafka topics as tables, and writes results to them, such that what is
// read is either exactly what was written or a clear refusal.
//
// [Client.Load] publishes a table with one CSV row in each message. [Client.Open] bounds a
// topic by its committed offsets and returns a [rows.Source]; [Client.Reopen] returns the same
// rows later. [Client.BeginRun] and [Client.NewestRun] write and find results.
//
// Loads and runs are recorded in a journal, the companion topic NAME.strata. One counts only
// if its end follows its beginning there with no other beginning in between. The first message
// of each batch names its load in a header, so rows of unfinished loads are told from all others.
//
// Requests are encoded by kafka-go, but sent over connections that this package owns: an exact
// replay needs raw batches, fresh metadata and the brokers' own errors, which its clients hide.
package topics
