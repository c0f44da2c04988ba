// Package streams has readers and writers that are judged by what they wrap.
package streams

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"

	"example.com/fixtures/loop"
)

type counter struct{ w io.Writer }

func (c *counter) Write(p []byte) (int, error) {
	return c.w.Write(p) // want block network
}

type wrapped struct{ net.Conn }

var assets embed.FS

func layers(conn net.Conn, f *os.File, resp *http.Response, conns chan net.Conn, tcp *net.TCPConn) {
	var buf bytes.Buffer
	rw := bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
	pr, _ := io.Pipe()
	out, _ := exec.Command("x").StdoutPipe()
	received := <-conns
	loop.Post(func() {
		fmt.Fprint(&buf, 1)
		fmt.Fprint(io.Discard, 1)
		json.NewEncoder(bufio.NewWriter(&buf)).Encode(1)
		fs.WalkDir(assets, ".", nil)
		conn.Close()
		conn.RemoteAddr()
		fmt.Fprint(os.Stderr, 1)                        // strict block
		gzip.NewWriter(&buf).Write(nil)                 // strict cpu
		json.NewEncoder(gzip.NewWriter(conn)).Encode(1) // want block network
		fmt.Fprint(io.MultiWriter(&buf, f), 1)          // want block file
		io.Copy(&buf, io.LimitReader(resp.Body, 1))     // want block network
		io.ReadAll(&io.LimitedReader{R: pr})            // want block goroutine
		io.ReadAll(out)                                 // want block process
		rw.ReadString(0)                                // want block network
		io.WriteString(wrapped{conn}, "")               // want block network
		received.Write(nil)                             // want block network
		tcp.Write(nil)                                  // want block network
		bufio.NewScanner(os.Stdin).Scan()               // want block input
		fs.WalkDir(os.DirFS("."), ".", nil)             // want block unbounded
		fmt.Fprint(&counter{conn}, 1)
	})
}

var terms = sync.OnceValue(func() []byte {
	data, _ := os.ReadFile("terms") // strict block
	return data
})

var remote = sync.OnceFunc(func() {
	http.Get("") // want block
})

func excuses(conn net.Conn) {
	logger := log.New(conn, "", 0)
	loop.Post(func() {
		logger.Print()   // strict block log
		slog.Info("")    // strict block log
		os.Stat("terms") // strict block
		terms()
		remote()
	})
}

type meter struct{}

func (meter) Write(p []byte) (int, error) {
	return os.Stdin.Read(p) // want block input
}

//loopcheck:callback
func tees(r io.Reader) { io.ReadAll(io.TeeReader(r, meter{})) }

//loopcheck:callback
func twoOnALine() {
	io.ReadAll(func(f *os.File, _ error) io.Reader { return f }(os.Open(""))) // want block
}

type session struct{ out *os.File }

func (s session) reset() session { return session{out: s.out} }

var current = session{out: os.Stderr}

//loopcheck:callback
func copiesAFieldFromItself() {
	current = current.reset()
	current.out.Write(nil) // strict block standard stream
}

func fatal(err error) {
	exec.Command("notify-send", err.Error()).Run() // strict block log
	os.Exit(1)
}

func serve(addr string) {
	log.Fatal(http.ListenAndServe(addr, nil)) // want block
}

//loopcheck:callback
func dies() {
	if err := os.Setenv("", ""); err != nil {
		fatal(err)
	}
	serve("")
}
