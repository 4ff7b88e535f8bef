// Package shipped joins the lines that another shipper sends into entries, and parses them.
//
// A shipper makes a record of each line and cuts its batches anywhere, so an entry of several lines
// can be split between batches. A Joiner holds the start of such an entry until the rest comes. It
// does so for each source apart (see shipper.SourceID), with a read.Reader for each.
//
// # What is held
//
// The first batch ends inside a Trace block:
//
//	I0407 00:52:13.400000       1 a.go:1] "Before"
//	I0407 00:52:13.503100       1 a.go:1] Trace[1]: "Get" url:/x (07-Apr-2019 00:52:12.103) (total time: 1400ms):
//	Trace[1]: ---"About to write a response" 1399ms (00:52:13.502)
//
// The next consumer gets one record, "Before". The block has no END yet, so the Joiner holds its two
// lines, with a copy of the resource, scope and attributes of the record in which it began. Only what
// is visibly unfinished is held: an entry that looks whole goes on with its own batch.
//
// The second batch ends the block:
//
//	Trace[1]: [1.4s] [1.4s] END
//	I0407 00:52:13.600000       1 a.go:1] "After"
//
// The next consumer gets two records, the whole block and "After", and nothing is held. The records
// of a batch are in the order in which their entries began. A record with no text passes on as it came.
//
// # What a refusal rolls back
//
// Each batch is a transaction:
//
//  1. It reserves the sources of its lines. Another batch with any of the same sources waits.
//  2. It writes the lines to a copy of each source's Reader.
//  3. It builds a new batch from the finished entries, and offers that to the next consumer.
//  4. If the consumer accepts, the copies replace the sources' state. If it refuses, they are discarded.
//
// Suppose that the consumer refuses the second batch above. The Joiner returns the error, and again
// holds just the block's first two lines. The source's clock is as it was, nothing has been counted,
// and the incoming batch is unchanged. When the shipper sends it again, no line is lost or doubled.
//
// # When held lines are flushed
//
// If the second batch never comes, the block goes on as it is, marked as incomplete:
//
//   - when it has waited Options.FlushPeriod for its next line, or has kept growing for six such
//     periods. FlushIdle checks this, and so does each batch for its own sources.
//   - when FlushAll is called, at shutdown.
//
// A flush is a transaction without lines. What the consumer refuses stays held for the next flush,
// unless the error is permanent. Then the entries are dropped and reported, as no sender can retry them.
//
// # Bounds
//
// Past a bound, entries go on as they are and name the limit that they reached.
//
//	limit.Sources       sources that are remembered; any other holds nothing past its batch
//	limit.HeldBytes     held text and attributes of all sources; a source that would exceed it holds nothing
//	limit.OpenEntries   unfinished entries of one source; the oldest goes on
//
// A shipper.Budget bounds what one batch may expand into. A source that holds nothing is forgotten,
// with its year and zone, after ten quiet minutes, or sooner if its place is needed.
//
// # Routine requests
//
// With Options.Routine, the routine audit events of a batch become summaries at the end of their scope.
// No count outlives its batch, so a batch that is refused and sent again gives the same summaries.
//
// # Entries that need no joining
//
// The apiserver_log receiver sends whole entries. A batch with no raw lines is parsed in place,
// with no transaction and no state.
package shipped
