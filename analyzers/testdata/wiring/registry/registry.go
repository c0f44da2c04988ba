// Package registry joins packages that do not import each other.
package registry

// Hooks are filled by one package and called by another.
var Hooks []func()
