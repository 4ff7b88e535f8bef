// Package etcdcall finds the request for which the apiserver made a call that etcd logged.
//
// etcd's log has no audit id, so the only evidence is the key and the time. It is used in four steps:
//
//  1. The two lines that etcd can print for one call become one Call (pair.go).
//  2. The parts of a request that lasted long enough to hold a logged call become a candidate (candidate.go).
//  3. A call fits a candidate that works on its key (key.go), in a way that needs such a call, at that time (fit.go).
//  4. A call goes to the only candidate that can have made it, unless there is a sign of one that is missing (match.go).
//
// A Join holds calls and parts, in bounded memory and in any order, until it is told to decide.
package etcdcall
