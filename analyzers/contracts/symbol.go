package contracts

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"
)

// A Path is an import path. One that ends in "/..." covers the packages below it too.
type Path string

// UnmarshalText refuses what cannot be an import path.
func (p *Path) UnmarshalText(text []byte) error {
	*p = Path(text)
	root := strings.TrimSuffix(string(text), "/...")
	if root != path.Clean(root) || root[0] == '.' || root[0] == '/' || strings.ContainsAny(root, " \t\\#*:@") {
		return fmt.Errorf("malformed import path %q: want one like example.com/app/store, or example.com/app/... for a tree", text)
	}
	return nil
}

func (p Path) covers(pkg string) bool {
	root, tree := strings.CutSuffix(string(p), "/...")
	if tree {
		_, ok := below(pkg, root)
		return ok
	}
	return pkg == root
}

// below returns what is left of pkg after root, if it is root or lies under it.
func below(pkg, root string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(pkg, root)
	return rest, ok && (rest == "" || rest[0] == '/')
}

// A Symbol names something in a package, and perhaps one of its operands:
//
//	Name  or  Type.Member    where * stands for any run of letters
//	…(ctx)                   only if its first parameter is a context.Context
//	…#2  #recv  #result      its parameter 2 (from 0), its receiver, its results
//	…#*                      each parameter of a function type
//	…#@name                  the hidden variable of that name
//	…=text                   in If and Unless: given a constant that contains text
type Symbol string

// An Operand is a parameter's index, or one of the constants below.
type Operand int

// The operands that are not a parameter.
const (
	Whole Operand = -1 - iota // the symbol itself
	Receiver
	Result
	EveryFunc
	Variable
)

// A pattern is a parsed Symbol.
type pattern struct {
	name    string
	context bool
	operand Operand
	text    string // the hidden variable's name, or what follows "="
}

// UnmarshalText refuses a malformed symbol.
func (s *Symbol) UnmarshalText(text []byte) error {
	*s = Symbol(text)
	_, err := s.parse()
	return err
}

func (s Symbol) parse() (pattern, error) {
	p := pattern{operand: Whole}
	rest, text, _ := strings.Cut(string(s), "=")
	rest, operand, hasOperand := strings.Cut(rest, "#")
	p.name, p.context = strings.CutSuffix(rest, "(ctx)")
	p.text = text

	owner, member, isMember := strings.Cut(p.name, ".")
	if !isName(owner) || isMember && !isName(member) {
		return p, fmt.Errorf("malformed symbol %q: want Name or Type.Member, without the package's name", string(s))
	}
	switch n, err := strconv.ParseUint(operand, 10, 8); {
	case !hasOperand:
	case err == nil:
		p.operand = Operand(n)
	case operand == "recv":
		p.operand = Receiver
	case operand == "result":
		p.operand = Result
	case operand == "*":
		p.operand = EveryFunc
	case strings.HasPrefix(operand, "@") && isName(operand[1:]):
		p.operand, p.text = Variable, operand[1:]
	default:
		return p, fmt.Errorf("malformed symbol %q: after # want a parameter's index, *, recv or result", string(s))
	}
	return p, nil
}

func isName(s string) bool {
	for i, r := range s {
		if !unicode.IsLetter(r) && r != '_' && r != '*' && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return s != ""
}

func (p pattern) isGlob() bool { return strings.Contains(p.name, "*") }

func (p pattern) matches(name string, takesContext bool) bool {
	if p.context && !takesContext || strings.Contains(p.name, ".") != strings.Contains(name, ".") {
		return false
	}
	ok, _ := path.Match(p.name, name) // isName has ruled out every bad pattern
	return ok
}
