package golangci

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

func TestGoToolRecipe(t *testing.T) {
	t.Parallel()
	p := smallProject(t)
	p.write(".loopcheck.yaml", blockingConfig)
	clone, err := filepath.Abs(repo)
	must(t, err)
	p.env = append(p.env, "CLONE="+clone)
	p.expect(0, "sh", "-ec", recipe(t, "go mod edit"))
	for line := range strings.Lines(recipe(t, "go tool loopcheck")) {
		if out := p.expect(1, "sh", "-c", line); !strings.Contains(out.stdout+out.stderr, "app.go:6:") {
			t.Errorf("%s printed:\n%s%s", line, out.stdout, out.stderr)
		}
	}
}

func TestSARIFMatchesTheSchema(t *testing.T) {
	t.Parallel()
	// gosec, which golangci-lint requires, carries a copy of the OASIS schema.
	schema := schemaIn(t, "github.com/securego/gosec/v2", "report/sarif/testdata/sarif-schema-2.1.0.json")
	validate := func(text string) error {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		must(t, err)
		return schema.Validate(log)
	}

	p := newProject(t, cases)
	p.write("odd/a ü%.go", "package odd\n\n//loopcheck:nonsense\nfunc F() {}\n")
	p.write("broken/a.go", "package broken\n\nvar _ = missing\n")
	p.write("clean/a.go", "package clean\n")
	full := p.expect(2, loopcheck(t), "--format=sarif", "./...").stdout
	must(t, validate(full))
	must(t, validate(p.expect(0, loopcheck(t), "--format=sarif", "./clean").stdout))
	for _, want := range []string{`"codeFlows"`, `"ruleId": "directive"`, `"toolExecutionNotifications"`} {
		if !strings.Contains(full, want) {
			t.Errorf("the log has no %s", want)
		}
	}
	if validate(strings.ReplaceAll(full, "nestingLevel", "depth")) == nil {
		t.Error("the schema accepts an unknown property of a code flow")
	}
}

// golangci-lint custom clones from GitHub, so only its input can be checked offline.
// The program in ./golangci-lint is what it would build.
func TestCustomBuildRecipe(t *testing.T) {
	t.Parallel()
	var config map[string]any
	must(t, yaml.Load([]byte(recipe(t, "# .custom-gcl.yml")), &config))
	must(t, schemaIn(t, "github.com/golangci/golangci-lint/v2", "jsonschema/custom-gcl.jsonschema.json").Validate(config))
}

// schemaIn compiles a JSON schema that a module of this one's graph carries.
func schemaIn(t *testing.T, module, file string) *jsonschema.Schema {
	here := &project{TB: t, dir: "."}
	var found struct{ Dir string }
	must(t, json.Unmarshal([]byte(here.expect(0, "go", "mod", "download", "-json", module).stdout), &found))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(found.Dir, file))
	must(t, err)
	return schema
}
