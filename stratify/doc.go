// Package stratify draws a sample in which every group of a GROUP BY is accurate, by the CVOPT
// method (Nguyen et al., "Random Sampling for Group-By Queries", arXiv 1909.02629).
//
// [Draw] samples any [rows.Source], and [Sample.Records] gives the result with its types. The steps
// can also be taken one by one, on different days or machines:
//
//   - [Measure], pass 1, finds the strata and each one's size, mean, deviation and need γi. Its
//     [Statistics] merge and save.
//   - [Statistics.Plan] shares a budget of rows among the strata.
//   - [Plan.Draw], pass 2, reads the same rows again and keeps that many of each.
//
// [Spec.MaxMemory] bounds what pass 1 holds. The result depends on the rows and the seed alone,
// not on the number of workers.
package stratify
