// Package child runs copies of the present program as child processes of a
// loopruntime loop, with a typed message channel, and clusters of them that share
// one listening port.
//
// A child starts at main like its parent, and tells itself apart by [Name]:
//
//	main := parentMain
//	if child.Name() == "hasher" {
//		main = hasherMain // calls child.Connect
//	}
//	err := loopruntime.Run(ctx, main)
//
// Messages are copied with encoding/gob, so only exported fields travel. A child
// exits at once if its parent dies.
//
// Clusters need Unix. On Windows, [StartCluster] returns an error that matches
// errors.ErrUnsupported.
package child
