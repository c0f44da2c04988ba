//go:build fixture && js

// Package ebiten is checked for js/wasm, where Ebitengine needs no C headers.
package ebiten

import (
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/loopcheck/loopcheck/testdata/frameworks/slow"
)

type game struct{ loaded chan *ebiten.Image }

func (g *game) Update() error {
	slow.Load()
	select {
	case <-g.loaded:
	default:
	}
	<-g.loaded // want wait "a select that has a default"
	return nil
}

func (g *game) Draw(screen *ebiten.Image) {
	screen.At(0, 0)
	screen.ReadPixels(nil)
	screen.DrawImage(ebiten.NewImage(1, 1), nil)
	slow.Load() // want file
}

func (g *game) Layout(w, h int) (int, int)                                     { slow.Load(); return w, h } // want file
func (g *game) LayoutF(w, h float64) (float64, float64)                        { slow.Load(); return w, h } // want file
func (g *game) DrawFinalScreen(ebiten.FinalScreen, *ebiten.Image, ebiten.GeoM) { slow.Load() }              // want file

// A sprite has a game's method, but is no game.
type sprite struct{}

func (sprite) Update() error { return slow.Get[error]() }
