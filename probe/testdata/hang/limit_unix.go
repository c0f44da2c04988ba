//go:build unix

package main

import (
	"log"
	"syscall"
)

// limitFileSize makes writes fail part way, as a full disk does.
func limitFileSize(bytes uint64) {
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: bytes}); err != nil {
		log.Fatal(err)
	}
}
