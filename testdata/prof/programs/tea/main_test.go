package main

import "testing"

func TestLoad(t *testing.T) {
	_, cmd := model{list{}}.Update(loadMsg{})
	if msg := cmd(); msg != (previewMsg{}) {
		t.Errorf("the command gave %#v", msg)
	}
}

func TestView(t *testing.T) {
	if got := (model{list{}}).View(); got != "list" {
		t.Errorf("View = %q", got)
	}
}
