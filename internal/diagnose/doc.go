// Package diagnose finds incidents: the root causes of many slow or failed requests.
// docs/incidents.md says what each kind means and what it takes to be reported.
//
// A Diagnoser sees entries and requests in any order, and keeps two things in bounded memory:
//
//   - Each kind of incident keeps signals: the times at which the log showed its signature, gathered into episodes.
//   - The load keeps, second by second, the calls of every client, and which of them were slow or failed.
//
// At the end it works in four steps:
//
//  1. Each kind turns those of its episodes that are more than noise into findings.
//  2. The load gives slowdowns: stretches in which many requests were slow or failed, and no signature said why.
//     The kinds are asked in turn, the deepest cause first, whether they explain each.
//  3. A finding that a deeper one explains becomes evidence for that one.
//  4. Findings of one kind and culprit that lie close together become one incident.
//
// To add a kind, write its file and list it in newKinds and Kinds. Package live follows the incidents of logs that are still being written.
package diagnose
