package contracts

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// What a loop has when its contract does not say.
const (
	defaultName   = "event"
	defaultRemedy = "do the work in a goroutine and send its result back to the loop"
)

// A Catalog joins the built-in contracts with a Config. It is safe for concurrent use.
type Catalog struct {
	config *Config
	cache  sync.Map // import path → *Contract
}

// NewCatalog returns the catalog under cfg, which must not change afterwards.
func NewCatalog(cfg *Config) *Catalog { return &Catalog{config: cfg} }

// Contract returns what is said of the package at path, or nil if nothing is.
// Directives are what the package's own comments say, if it has any.
func (c *Catalog) Contract(path string, directives *Package) *Contract {
	if directives != nil {
		return c.build(path, directives)
	}
	cached, ok := c.cache.Load(path)
	if !ok {
		cached, _ = c.cache.LoadOrStore(path, c.build(path, nil))
	}
	return cached.(*Contract)
}

func (c *Catalog) build(path string, directives *Package) *Contract {
	original := c.original(path)
	packages := builtinFor(original)
	for i := range c.config.Packages {
		if p := &c.config.Packages[i]; p.Path.covers(path) || p.Path.covers(original) {
			packages = append(packages, p)
		}
	}
	if directives != nil {
		packages = append(packages, directives)
	}
	if len(packages) == 0 {
		return nil
	}
	contract := &Contract{exact: map[string][]entry{}}
	for _, p := range packages {
		contract.addPackage(p)
		for i := range p.Loops {
			c.addLoop(contract, path, &p.Loops[i])
		}
	}
	return contract
}

func (c *Catalog) addLoop(contract *Contract, path string, l *Loop) {
	g := &Group{
		ID:   fmt.Sprintf("%s#%d", path, len(contract.groups)),
		Loop: l.Name, Profile: l.Profile, Remedy: l.Remedy, Since: l.Since, Conditional: len(l.If) > 0,
	}
	// A group with no name, as directives make, joins the package's first loop.
	if i := slices.IndexFunc(contract.groups, func(first *Group) bool { return l.Name == "" || l.Name == first.Loop }); i >= 0 {
		first := contract.groups[i]
		g.Loop, g.Remedy, g.Profile = first.Loop, cmp.Or(g.Remedy, first.Remedy), cmp.Or(g.Profile, first.Profile)
	}
	if len(l.Deadlocks) > 0 {
		g.Loop = cmp.Or(g.Loop, path) // its deadlocks must not count on other nameless loops
	}
	g.Loop = cmp.Or(g.Loop, defaultName)
	g.Remedy = cmp.Or(g.Remedy, defaultRemedy)
	g.Profile = cmp.Or(g.Profile, Server)

	enabled := slices.Contains(c.config.Enable, LoopName(g.Loop))
	if l.OptIn == OptInWaits && !enabled {
		g.Profile = DeadlocksOnly
	}
	watched := (l.OptIn != OptInAll || enabled) && !slices.Contains(c.config.Disable, LoopName(g.Loop))
	contract.addLoop(l, g, watched)
}

// original returns the path of the package that the one at path is a fork of, or path itself.
func (c *Catalog) original(path string) string {
	for _, forks := range [][]Fork{c.config.Forks, builtin().forks} {
		for _, fork := range forks {
			if rest, ok := below(path, string(fork.Path)); ok {
				path = string(fork.Of) + rest
				break // a user's fork may be one of a built-in fork
			}
		}
	}
	return path
}
