// Package runtimebench measures loopruntime beside its peers: a loop over a
// chan func(), goja_nodejs, time.AfterFunc, ants, net/http and Node.
//
//	go test -bench .
//
// Node's rows are skipped if node is not on the path.
package runtimebench
