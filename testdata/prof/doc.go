// Package prof tests loopcheck prof and loopcheck test on real programs. It is a
// module of its own to keep their frameworks out of loopcheck's graph.
//
// In programs and in the scripts' files, a line that ends in "// stall" is to be
// blamed for one stall, and no other line for any.
package prof
