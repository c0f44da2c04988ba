// Ending takes the terminal, stalls once and ends as its argument says.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"golang.org/x/term"
)

const slow = 400 * time.Millisecond

func main() {
	how := os.Args[1]
	if how != "cooked" {
		if _, err := term.MakeRaw(int(os.Stdin.Fd())); err != nil {
			log.Fatal(err)
		}
	}
	handle()
	fmt.Print("stalled once\r\n")
	switch how {
	case "exit":
		os.Exit(7)
	case "panic":
		go panic("boom")
	case "kill":
		if self, err := os.FindProcess(os.Getpid()); err != nil || self.Kill() != nil {
			log.Fatal("cannot kill itself")
		}
	}
	time.Sleep(time.Minute)
}

//loopcheck:callback
func handle() {
	time.Sleep(slow) // stall
}
