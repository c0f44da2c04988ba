package main

import (
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	pause     = 20 * time.Millisecond // between requests for /random
	maxRandom = 500                   // requests for /random
)

// load asks for one fibonacci number, and for /random until that has come.
func load(out io.Writer, server string, n int) error {
	client := &http.Client{Transport: new(http.Transport), Timeout: 5 * time.Minute}
	defer client.CloseIdleConnections()

	idle := get(client, server+"/random")
	if idle.err != nil {
		return idle.err
	}
	slow := make(chan reply, 1)
	go func() { slow <- get(client, fmt.Sprintf("%s/fibonacci/%d", server, n)) }()

	var longest time.Duration
	sent := 0
	for ; sent == 0 || len(slow) == 0 && sent < maxRandom; sent++ {
		time.Sleep(pause)
		r := get(client, server+"/random")
		if r.err != nil {
			return r.err
		}
		longest = max(longest, r.took)
	}
	fib := <-slow
	if fib.err != nil {
		return fib.err
	}

	fmt.Fprintf(out, "/random on an idle loop took %.1f ms\n", milliseconds(idle.took))
	fmt.Fprintf(out, "/fibonacci/%d = %s took %.1f ms\n", n, fib.body, milliseconds(fib.took))
	fmt.Fprintf(out, "/random meanwhile waited up to %.1f ms (%d sent)\n", milliseconds(longest), sent)
	return nil
}

type reply struct {
	body []byte
	took time.Duration
	err  error
}

func get(client *http.Client, url string) reply {
	start := time.Now()
	resp, err := client.Get(url)
	if err != nil {
		return reply{err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, resp.Status, body)
	}
	return reply{body, time.Since(start), err}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
