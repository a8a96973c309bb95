// Package table is the contract between sources of rows and the states that fold them.
//
// Package rows publishes the part of it that users need. It cannot hold the contract itself,
// since its Open imports the formats, and they import the contract. The rest is for Strata's own
// formats, which deliver a [Chunk] at a time to a [Feed], and for its runners on clusters.
package table
