//go:build fixture

package libraries

import (
	"bytes"
	"io"
	"net"

	"github.com/fsnotify/fsnotify"
	"github.com/gobwas/httphead"
	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/pbkdf2"
	"golang.org/x/crypto/scrypt"
	"golang.org/x/crypto/ssh"
	"golang.org/x/term"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/message"
	"golang.org/x/text/transform"
)

//loopcheck:callback
func crypto(secret []byte, session *ssh.Session) {
	bcrypt.Cost(secret)
	bcrypt.GenerateFromPassword(secret, 10)    // want cpu
	bcrypt.CompareHashAndPassword(nil, secret) // want cpu
	scrypt.Key(secret, nil, 1<<15, 8, 1, 32)   // want cpu
	argon2.IDKey(secret, nil, 1, 1<<16, 4, 32) // want cpu
	pbkdf2.Key(secret, nil, 600000, 32, nil)   // want cpu
	ssh.ParsePrivateKey(secret)
	ssh.ParsePrivateKeyWithPassphrase(nil, secret) // want cpu
	ssh.Dial("tcp", "", nil)                       // want network
	session.Run("")                                // want network
	session.Close()
	term.IsTerminal(0)
	term.ReadPassword(0) // want input
}

//loopcheck:callback
func text(conn *net.TCPConn, printer *message.Printer, watcher *fsnotify.Watcher) {
	var buf bytes.Buffer
	io.ReadAll(transform.NewReader(&buf, nil))
	io.ReadAll(transform.NewReader(conn, nil))                // want network
	io.ReadAll(charmap.Windows1252.NewDecoder().Reader(conn)) // want network
	printer.Fprintln(&buf)
	printer.Fprintln(conn) // want network
	httphead.WriteOptions(&buf, nil)
	httphead.WriteOptions(conn, nil) // want network
	watcher.Add(".")
	watcher.Remove(".")
}
