package directive

import (
	"go/ast"
	"go/types"
	"slices"
)

// OutermostLoop returns the for or range statement that makes body an event loop,
// or nil. It may lie in a function literal, as when the function starts its own
// goroutine. Of several, such as one that sets up and one that serves, it takes
// the one that looks most like waiting for events, then the function's own, then the first.
func OutermostLoop(body *ast.BlockStmt, info *types.Info) ast.Stmt {
	if body == nil {
		return nil
	}
	var best ast.Stmt
	bestRank := 0
	ast.PreorderStack(body, nil, func(n ast.Node, outer []ast.Node) bool {
		rank := 0
		switch n := n.(type) {
		case *ast.ForStmt:
			rank = 2
			if n.Post == nil {
				rank = 4
			}
			if n.Cond == nil {
				rank = 5
			}
		case *ast.RangeStmt:
			switch info.TypeOf(n.X).Underlying().(type) {
			case *types.Chan:
				rank = 5
			case *types.Signature:
				rank = 3
			default:
				rank = 1
			}
		default:
			return true
		}
		rank *= 2
		if !slices.ContainsFunc(outer, func(n ast.Node) bool { _, ok := n.(*ast.FuncLit); return ok }) {
			rank++
		}
		if rank > bestRank {
			best, bestRank = n.(ast.Stmt), rank
		}
		return false
	})
	return best
}

// DefaultCase returns the default of a select, or nil.
func DefaultCase(sel *ast.SelectStmt) *ast.CommClause {
	for _, clause := range sel.Body.List {
		if clause := clause.(*ast.CommClause); clause.Comm == nil {
			return clause
		}
	}
	return nil
}
