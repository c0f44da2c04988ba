package report_test

import (
	"log"

	"github.com/loopcheck/loopcheck/report"
)

func Example() {
	in, err := report.ReadFile("app.loopprof")
	if err != nil {
		log.Fatal(err)
	}
	r := report.New(report.Options{Source: true}, in)
	if err := r.WriteFile("stalls.html", report.HTML); err != nil {
		log.Fatal(err)
	}
}
