package causal

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/simple"
)

// The limits of a diagram.
const (
	MaxBytes     = 1 << 20
	maxVariables = 2000
	maxArrows    = 50_000
	maxNesting   = 16
)

var (
	blank = regexp.MustCompile(`^(?:[\s\p{Z}]|(?:#|//).*)*`)
	token = regexp.MustCompile(`^(?:<->|->|<-|[{}\[\]=,;]|"(?:[^"\\]|\\.)*"|-?[\p{L}\p{M}\p{N}_.]+)`)
)

// Parse reads a diagram in dagitty's text syntax.
func Parse(text string) (*Diagram, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("a diagram may have %d bytes", MaxBytes)
	}
	p := &parser{rest: text, line: 1, graph: simple.NewDirectedGraph(), index: map[string]node{}}
	p.advance()
	if kind := p.ahead; !strings.EqualFold(kind, "dag") {
		p.fail(`a diagram begins with "dag {", and not with %s`, p.found())
	}
	if p.advance(); p.atName() {
		p.advance() // its title
	}
	if p.group(0); p.ahead != "" {
		p.fail("%s follows the diagram's last brace", p.found())
	}
	if p.err != nil {
		return nil, p.err
	} else if len(p.variables) == 0 {
		return nil, errors.New("the diagram has no variables")
	}
	return newDiagram(p.graph, p.variables, p.index)
}

// After its first error, a parser acts as if the text had ended.
type parser struct {
	ahead, rest string
	line        int
	err         error

	graph     *simple.DirectedGraph
	variables []Variable
	index     map[string]node
	arrows    int
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", p.line, fmt.Sprintf(format, args...))
	}
	p.ahead, p.rest = "", ""
}

func (p *parser) found() string {
	if p.ahead == "" {
		return "the end of the text"
	}
	return fmt.Sprintf("%.40q", p.ahead)
}

func (p *parser) advance() {
	skipped := blank.FindString(p.rest)
	p.rest = p.rest[len(skipped):]
	p.ahead = token.FindString(p.rest)
	if p.rest != "" {
		p.line += strings.Count(skipped, "\n")
	}
	if p.ahead == "" && p.rest != "" {
		p.fail("%.12q is not a name, or one of the arrows ->, <- and <->", p.rest)
	}
	p.rest = p.rest[len(p.ahead):]
}

func (p *parser) accept(symbol string) bool {
	if p.ahead != symbol {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.fail("expected %q, and found %s", symbol, p.found())
	}
}

func (p *parser) atName() bool {
	return p.ahead != "" && p.ahead != "->" && !strings.ContainsAny(p.ahead[:1], "<{}[]=,;")
}

var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func (p *parser) name() string {
	name := p.ahead
	if !p.atName() {
		p.fail("expected a name, and found %s", p.found())
	} else if name[0] == '"' {
		name = unescape.Replace(name[1 : len(name)-1])
	}
	p.advance()
	return name
}

// group reads statements in braces, and returns every variable that they name.
func (p *parser) group(depth int) []node {
	if depth > maxNesting {
		p.fail("braces may nest %d deep", maxNesting)
	}
	var named []node
	for p.expect("{"); p.ahead != "}" && p.ahead != ""; {
		if !p.accept(";") && !p.accept(",") {
			named = append(named, p.statement(depth)...)
		}
	}
	p.expect("}")
	slices.Sort(named)
	return slices.Compact(named)
}

// statement reads a chain such as A -> {B C} <- D. Attributes belong to a lone variable, or else to the arrows.
func (p *parser) statement(depth int) []node {
	left := p.operand(depth)
	named := slices.Clone(left)
	for p.attributes(left); p.ahead == "->" || p.ahead == "<-" || p.ahead == "<->"; {
		arrow := p.ahead
		p.advance()
		right := p.operand(depth)
		if p.arrows += len(left) * len(right); p.arrows > maxArrows {
			p.fail("a diagram may have %d arrows", maxArrows)
		}
		for _, a := range left {
			for _, b := range right {
				p.join(a, arrow, b)
			}
		}
		p.attributes(nil)
		left, named = right, append(named, right...)
	}
	return named
}

func (p *parser) operand(depth int) []node {
	if p.ahead == "{" {
		return p.group(depth + 1)
	}
	name := p.name()
	if p.accept("=") { // an attribute of the whole drawing
		p.name()
		return nil
	}
	if name == "" {
		p.fail("a variable needs a name")
	}
	v, known := p.index[name]
	if !known {
		v = p.add(Variable{Name: name, Attributes: map[string]string{}})
		p.index[name] = v
	}
	return []node{v}
}

func (p *parser) add(v Variable) node {
	if len(p.variables) == maxVariables {
		p.fail("a diagram may have %d variables, counting each <-> as one", maxVariables)
	}
	p.graph.AddNode(simple.Node(len(p.variables)))
	p.variables = append(p.variables, v)
	return len(p.variables) - 1
}

func (p *parser) join(a node, arrow string, b node) {
	switch {
	case p.err != nil:
	case a == b:
		p.fail("the diagram has a cycle: %[1]s %[2]s %[1]s", p.variables[a].Name, arrow)
	case arrow == "<-":
		p.join(b, "->", a)
	case arrow == "<->":
		cause := p.add(Variable{Name: p.variables[a].Name + " <-> " + p.variables[b].Name, Latent: true, nameless: true})
		p.join(cause, "->", a)
		p.join(cause, "->", b)
	default:
		p.graph.SetEdge(simple.Edge{F: simple.Node(a), T: simple.Node(b)})
	}
}

// attributes reads a list in square brackets, if there is one. An unknown flag is refused, because
// a misspelt "latent" would otherwise change the answers in silence.
func (p *parser) attributes(of []node) {
	if !p.accept("[") {
		return
	}
	for p.ahead != "]" && p.ahead != "" {
		if p.accept(",") || p.accept(";") {
			continue
		}
		key, value := strings.ToLower(p.name()), ""
		valued := p.accept("=")
		if valued {
			value = strings.ToLower(p.name())
		}
		for _, v := range of {
			p.variables[v].Attributes[key] = value
		}
		switch key {
		case "latent", "unobserved", "l", "u":
			if len(of) == 0 {
				p.fail("%q is on an arrow; give the variable a statement of its own", key)
			}
			for _, v := range of {
				p.variables[v].Latent = value != "false" && value != "0"
			}
		case "exposure", "e", "source", "outcome", "o", "target", "adjusted", "a", "selected", "s", "context", "attribute":
		default:
			if !valued {
				p.fail("%.40q is not latent, exposure, outcome, adjusted, selected, context or attribute", key)
			}
		}
	}
	p.expect("]")
}
