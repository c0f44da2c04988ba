package summarize

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// reaches reports whether control can go from the end of one block to the start of another without entering avoid.
func reaches(from, to, avoid *ssa.BasicBlock) bool {
	seen := make([]bool, len(from.Parent().Blocks))
	work := slices.Clone(from.Succs)
	for len(work) > 0 {
		block := work[len(work)-1]
		work = work[:len(work)-1]
		if block == avoid || seen[block.Index] {
			continue
		}
		if block == to {
			return true
		}
		seen[block.Index] = true
		work = append(work, block.Succs...)
	}
	return false
}

// repeats reports whether block can run again before since does.
func repeats(block, since *ssa.BasicBlock) bool { return reaches(block, block, since) }

// precedes reports whether second can run after first.
func precedes(first, second ssa.Instruction) bool {
	block := first.Block()
	if block == second.Block() {
		return slices.Index(block.Instrs, first) < slices.Index(block.Instrs, second)
	}
	// Going round an enclosing loop does not count.
	common := block
	for !common.Dominates(second.Block()) && common.Idom() != nil {
		common = common.Idom()
	}
	return reaches(block, second.Block(), common)
}

// loopOf returns the blocks of the loop that header starts, or nil if it starts none.
func loopOf(header *ssa.BasicBlock) map[*ssa.BasicBlock]bool {
	var work []*ssa.BasicBlock
	for _, pred := range header.Preds {
		if header.Dominates(pred) {
			work = append(work, pred)
		}
	}
	if work == nil {
		return nil
	}
	body := map[*ssa.BasicBlock]bool{header: true}
	for len(work) > 0 {
		block := work[len(work)-1]
		work = work[:len(work)-1]
		if !body[block] {
			body[block] = true
			work = append(work, block.Preds...)
		}
	}
	return body
}
