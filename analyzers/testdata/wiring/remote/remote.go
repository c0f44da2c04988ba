// Package remote is slow, and knows of no loop.
package remote

import "net/http"

// Store saves over HTTP.
type Store struct{}

func (Store) Save() { http.Get("") }
