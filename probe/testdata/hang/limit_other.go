//go:build !unix

package main

import "log"

func limitFileSize(uint64) { log.Fatal("this system cannot limit the size of a file") }
