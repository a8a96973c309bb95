// Package stats holds the mathematics of a stratified sample, and knows nothing of rows.
//
// Pass 1 gathers the [Moments] of all strata, and the [Bands] of each. Both are exact, so they
// merge to the same bits in any order. Together they form a [Population], which [Quotas]
// shares a stratum's sample among, and from which the variance of a draw follows before any
// row is drawn. A [Sample] then gives estimates of sums, counts, means, variances and quantiles
// with intervals, and a [Figure] carries those through arithmetic.
//
// Throughout, a missing value is NaN.
package stats
