//go:build fixture

package raft

import (
	"io"
	"time"

	"github.com/hashicorp/raft"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

type store struct{ node *raft.Raft }

func (s *store) Apply(*raft.Log) any {
	slow.Load()
	slow.Nap() // configured sleep

	future := s.node.Apply(nil, time.Second)
	go future.Error()
	future.Error()                      // want deadlock "from another goroutine"
	s.node.Barrier(time.Second).Error() // want deadlock
	s.node.Snapshot().Error()           // want deadlock
	s.node.Shutdown().Error()           // want deadlock
	s.node.GetConfiguration().Error()
	s.node.VerifyLeader().Error() // configured network
	return nil
}

func (s *store) ApplyBatch([]*raft.Log) []any {
	s.node.Barrier(0).Error() // want deadlock
	return nil
}

func (s *store) StoreConfiguration(uint64, raft.Configuration) { s.node.Barrier(0).Error() } // want deadlock

func (s *store) Restore(from io.ReadCloser) error {
	io.ReadAll(from)
	return s.node.Barrier(0).Error() // want deadlock
}

func (s *store) Snapshot() (raft.FSMSnapshot, error) {
	slow.Load()                                        // configured file "FSMSnapshot.Persist"
	return snapshot{s.node}, s.node.Barrier(0).Error() // want deadlock
}

type snapshot struct{ node *raft.Raft }

func (s snapshot) Persist(raft.SnapshotSink) error { slow.Nap(); return s.node.Barrier(0).Error() }
func (s snapshot) Release()                        { slow.Nap() }
