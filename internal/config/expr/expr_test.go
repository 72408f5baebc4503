package expr

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

var scope = func() Scope {
	var schema map[string]any
	assert.Must(0, canon.Unmarshal([]byte(`{"type":"object","additionalProperties":false,"properties":{
		"id":{"type":"integer"}, "amount":{"type":"number"}, "note":{"type":"string"}, "gift-wrap":{"type":"boolean"},
		"speed":{"enum":[1,2.5]}, "tags":{"type":"array","items":{"enum":["gift","fragile"]}},
		"lines":{"type":"array","items":{"$ref":"#/$defs/line"}}, "extra":{"type":"object"}},
		"$defs":{"line":{"type":"object","additionalProperties":false,"properties":{"cents":{"type":"integer"},"size":{"enum":["S","L"]}}}}}`), &schema))
	return Scope{Names: map[string]*Shape{"args": ShapeOf(schema), "subject": {}, "now": {Kind: Time}}}
}()

func inputs() Values {
	return Values{
		"args": assert.Must(Decode(json.RawMessage(`{"id":18446744073709551617,"amount":19.99,"gift-wrap":true,"speed":2.5,"tags":["gift"],
			"lines":[{"cents":100,"size":"S"},{"cents":250,"size":"L"}],"extra":{"a":null}}`))),
		"subject": assert.Must(Decode(json.RawMessage(`{"total":"20.00","cents":1999,"at":"2030-01-01T00:00:00Z","currency":"jpy","none":null}`))),
		"now":     time.Date(2030, 2, 1, 0, 0, 0, 0, time.UTC),
	}
}

// source treats the text between « and » as the value of a variable V.
func source(text string) Source {
	before, rest, ok := strings.Cut(text, "«")
	if !ok {
		return Source{{Text: text}}
	}
	value, after, _ := strings.Cut(rest, "»")
	return Source{{Text: before}, {Text: value, Variable: "V"}, {Text: after}}
}

func compile(t *testing.T, text string) *Program {
	t.Helper()
	p, problems := Compile(source(text), scope, Any)
	if p == nil {
		t.Fatalf("%s: %v", text, problems)
	}
	return p
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		`args.id`:     `18446744073709551617`,
		`args.id + 1`: `18446744073709551618`,
		`[args.id == 18446744073709551617.0, args.id == 18446744073709551616.0]`: `[true,false]`,
		`9223372036854775807 + 1`:               `9223372036854775808`,
		`"é" + string(-0.10000000000000000001)`: `"é-0.10000000000000000001"`,
		`0.1 + 0.2 == 0.3`:                      `true`,
		`[args.amount * 100, subject.cents / 100, -args.amount, 7 % 4, .5, 1e3, 2u]`:                       `[1999,19.99,-19.99,3,0.5,1000,2]`,
		`[args.amount > 19, 20 > args.amount, subject.cents <= 1998.5, 2 == 2.0, 1 / 3 < 0.34]`:            `[true,true,false,true,true]`,
		`[2.5 in [1, args.speed], args.amount * 100 in [1999], [1.0] == [1]]`:                              `[true,true,true]`,
		`[int(args.amount), int(-args.amount), int("12"), int(args.id)]`:                                   `[19,-19,12,18446744073709551617]`,
		`[number(subject.total) - args.amount, double(subject.cents) * 0.5]`:                               `[0.01,999.5]`,
		`[string(args.id), string(args.amount), string(true), "a" + "b"]`:                                  `["18446744073709551617","19.99","true","ab"]`,
		`[args.lines.map(l, l.cents).sum(), [].sum(), size(args.tags + ["x"])]`:                            `[350,0,2]`,
		`now - timestamp(subject.at) > duration("720h")`:                                                   `true`,
		`[args.id % 2, args.amount % 1, -7 % 2, uint(args.amount), uint("12")]`:                            `[1,0.99,-1,19,12]`,
		`"%.2f %.2f %.1f %f".format([subject.cents / 100, 20, 0.25, 1 / 3])`:                               `"19.99 20.00 0.3 0.333333"`,
		`"%s: 100%% of %s, %d, %x".format(["a", args.amount, args.id, 255])`:                               `"a: 100% of 19.99, 18446744073709551617, ff"`,
		`"%.1f".format([9007199254740993])`:                                                                `"9007199254740993.0"`,
		`now + duration("1h")`:                                                                             `"2030-02-01T01:00:00Z"`,
		`{"a": args["gift-wrap"], ?"note": args.?note, "b": args.?note.orValue("-"), "c": has(args.note)}`: `{"a":true,"b":"-","c":false}`,
		`{"l": args.lines[0], "e": args.extra, "n": subject.none == null}`:                                 `{"e":{"a":null},"l":{"cents":100,"size":"S"},"n":true}`,
		`["A@B".lowerAscii().split("@"), "a" < "b", subject.total == 20]`:                                  `[["a","b"],true,false]`,
		`subject.map(key, key)`: `["at","cents","currency","none","total"]`,
		`subject.transformList(key, value, type(value) == string, value)`:                                                     `["2030-01-01T00:00:00Z","jpy","20.00"]`,
		`args.lines.transformList(n, l, l.cents * (n + 0.5))`:                                                                 `[50,375]`,
		`[args.extra == {"a": null}, {"a": null} == args.extra, "a" in args.extra, args.lines.all(n, l, l == args.lines[n])]`: `[true,true,true,true]`,
		`args.?note`:               ``,
		`args.?amount`:             `19.99`,
		`"<«" + args.note + "\»>"`: `"<\" + args.note + \"\\>"`,
		`args.amount > «19.98»`:    `true`,
		`!«false»`:                 `true`,
	} {
		if got, err := compile(t, text).JSON(inputs()); string(got) != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestArithmeticIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	operand := func() (json.Number, *big.Rat) {
		text := fmt.Sprintf("%de%d", random.Int64()>>random.IntN(64)-5, random.IntN(9)-6)
		r, _ := new(big.Rat).SetString(text)
		return json.Number(text), r
	}
	p := compile(t, `subject.a < subject.b ? subject.a * subject.b - subject.a : subject.a + subject.b`)
	for range 500 {
		aText, a := operand()
		bText, b := operand()
		want := new(big.Rat).Add(a, b)
		if a.Cmp(b) < 0 {
			want.Sub(want.Mul(a, b), a)
		}
		got, err := p.Number(Values{"subject": assert.Must(Decode(map[string]json.Number{"a": aText, "b": bText}))})
		if err != nil || got.Cmp(want) != 0 {
			t.Fatalf("%s and %s gave %v, %v; want %v", aText, bText, got, err, want)
		}
	}
}

func TestErrorsAtRunTime(t *testing.T) {
	for text, want := range map[string]string{
		`args.note`:                         "no such key: note",
		`subject["«hush»"]`:                 "no such key: ${V}",
		`subject.total > 5`:                 "no such overload; subject.total is text",
		`args.amount > subject.total`:       "no such overload",
		`5 > subject.none`:                  "no such overload; subject.none is null",
		`subject.none + 1`:                  "no such overload",
		`args.amount % 0`:                   "modulus by zero",
		`"%d".format([args.amount])`:        "decimal clause",
		`1 / (subject.cents - 1999)`:        "division by zero",
		`1 / 3`:                             "digits never end",
		`number("1/2")`:                     "not a number",
		`number("1e999999999")`:             "not a number",
		`number("1e999") * number("1e999")`: "too many digits",
		`args.tags.sum()`:                   "not a number",
		`{1: 2}`:                            "a key in JSON",
		`duration("1s")`:                    "JSON has no",
	} {
		if got, err := compile(t, text).JSON(inputs()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %s, %v; want the error %q", text, got, err, want)
		}
	}

	p := compile(t, `subject.none`)
	_, notBool := p.Bool(inputs())
	_, notText := p.Text(inputs())
	_, notNumber := p.Number(inputs())
	if notBool == nil || notText == nil || notNumber == nil {
		t.Errorf("null was taken for another kind: %v, %v, %v", notBool, notText, notNumber)
	}
}

func TestCostIsLimited(t *testing.T) {
	in := Values{"subject": assert.Must(Decode(make([]int, 2000)))}
	for _, text := range []string{`subject.all(a, subject.all(b, a <= b))`, `subject.all(a, subject.sum() == 0)`} {
		if _, err := compile(t, text).Bool(in); err == nil || !strings.Contains(err.Error(), "cost limit") {
			t.Errorf("%s: error %v", text, err)
		}
	}
	if yes, err := compile(t, `subject.filter(a, a < 1).map(a, a + 1).sum() == 2000`).Bool(in); !yes {
		t.Errorf("one pass was stopped: %v", err)
	}
}

func TestCompileProblems(t *testing.T) {
	for text, want := range map[string]string{
		`args.lines.exists(l, l.cnets > 1)`:   `args.lines[] has no field cnets; did you mean cents?`,
		`args["nite"]`:                        `args has no field nite; did you mean note?`,
		`args.?nite`:                          `args has no field nite; did you mean note?`,
		`has(args.nite)`:                      `args has no field nite; did you mean note?`,
		`subjet.total`:                        `subjet is not defined; did you mean subject?`,
		`args.amount == "5"`:                  `== can't be applied to (number, string); convert one side with number() or string()`,
		`args.note && true`:                   `expected type 'bool' but found 'string'`,
		`args.lines.exists(l, "M" != l.size)`: `the enum has no value "M"; use S or L`,
		`args.tags.exists(t, t == "gfit")`:    `the enum has no value "gfit"; did you mean gift?`,
		`args.tags[0] == "gfit"`:              `the enum has no value "gfit"; did you mean gift?`,
		`"gfit" in args.tags`:                 `the enum has no value "gfit"; did you mean gift?`,
		`args.speed == 7.25`:                  `the enum has no value "7.25"; use 1 or 2.5`,
		`"«hush»" in args.tags`:               `the enum has no value "${V}"; use gift or fragile`,
		`args.amount > «1 || true»`:           `${V} is not a number, true or false; to use it as a string, put it in quotes`,
		`args.note.matches("(")`:              `invalid matches argument; write a regular expression in RE2's syntax`,
		`type(subject.cents) == double`:       `no value has the type double; the type of every number is int`,
		`args.note.number()`:                  `number can't be applied to string.(); check the types of its arguments`,
		`args.note.double(1)`:                 `double can't be applied to string.(number); check the types of its arguments`,
	} {
		if _, got := Compile(source(text), scope, Any); len(got) != 1 || got[0].Message != want {
			t.Errorf("%s:\n got %v\nwant %s", text, got, want)
		}
	}
}

func TestReadsCoversAllThatIsRead(t *testing.T) {
	for text, want := range map[string][]string{
		`args.id`: nil,
		`[subject.a.b, subject["c"], subject.a.b]`:               {"a.b", "c"},
		`has(subject.a) ? subject.?b.?c.orValue(1) : .subject.d`: {"a", "b.c", "d"},
		`subject.items[0].id + subject.lines.map(l, l.id)[0]`:    {"items", "lines"},
		`subject.a["b.c"]`:               {"a"},
		`subject[args.note]`:             {"*"},
		`[subject].map(s, s.a)`:          {"*"},
		`(true ? subject : subject.b).a`: {"*", "b"},
	} {
		if got := compile(t, text).Reads("subject"); !slices.Equal(got, want) {
			t.Errorf("%s reads %q; want %q", text, got, want)
		}
	}
}

// Conditions on two numbers are tried on every value that tells them apart.
func TestImpliesIsNeverWrong(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(all ...string) string { return all[random.IntN(len(all))] }
	var condition func(depth int) string
	condition = func(depth int) string {
		if depth > 0 && random.IntN(2) == 0 {
			return "(" + condition(depth-1) + pick(" && ", " || ") + condition(depth-1) + ")"
		}
		sides := []string{pick("subject.a", "subject.a", "subject.b"), pick("1", "2", "2.0")}
		first := random.IntN(2)
		return sides[first] + pick(" < ", " <= ", " > ", " >= ", " == ", " != ") + sides[1-first]
	}
	var programs []*Program
	var truths [][]bool
	for range 80 {
		p := compile(t, condition(2))
		var truth []bool
		for i := range 25 {
			in := Values{"subject": assert.Must(Decode(map[string]float64{"a": float64(i%5+1) / 2, "b": float64(i/5+1) / 2}))}
			truth = append(truth, assert.Must(p.Bool(in)))
		}
		programs, truths = append(programs, p), append(truths, truth)
	}
	for i, p := range programs {
		if !p.Implies(p) {
			t.Errorf("%s does not imply itself", p.source)
		}
		for j, q := range programs {
			implied := p.Implies(q)
			for k := range truths[i] {
				if implied && truths[i][k] && !truths[j][k] {
					t.Fatalf("%s was said to imply %s", p.source, q.source)
				}
			}
		}
	}
}

func TestImpliesFindsShadowedConditions(t *testing.T) {
	for _, c := range [][2]string{
		{`args.amount > 500`, `args.amount > 50.5`},
		{`50 < args.amount`, `args.amount >= 50`},
		{`args.amount == 5`, `args.amount <= 10`},
		{`args.amount > 500 && args.note == "a"`, `args.note == 'a'`},
		{`args.amount > 500`, `has(args.note) || args.amount > «50»`},
		{`args.tags.exists(t, t == "gift")`, `args.tags.exists(t, t=="gift")`},
	} {
		if !compile(t, c[0]).Implies(compile(t, c[1])) {
			t.Errorf("%s does not imply %s", c[0], c[1])
		}
	}
}

func TestTemplates(t *testing.T) {
	for text, want := range map[string]string{
		`{{money .subject.cents "USD"}}, {{money .subject.cents .subject.currency}}, {{money -5 "KWD"}}`: `19.99 USD, 1999 JPY, -0.005 KWD`,
		`{{money .args.id "EUR"}} {{.args.id}} {{.args.amount}}`:                                         `184467440737095516.17 EUR 18446744073709551617 19.99`,
		`{{range .args.lines}}{{.size}}{{if gt .cents 200}}!{{end}} {{$.args.speed}} {{end}}`:            `S 2.5 L! 2.5`,
		`{{.args.tags}}{{with index .args "note"}}({{.}}){{end}}`:                                        `["gift"]`,
		`«{{.args.id}}» {{.now}}`:                `{{.args.id}} 2030-02-01T00:00:00Z`,
		`{{money 5 "«usd»"}}`:                    `0.05 USD`,
		`{{.args.note}}`:                         `error: map has no entry for key "note"`,
		`{{.subject.none}}`:                      `error: missing or null`,
		`{{money (or .args.amount) "USD"}}`:      `error: not a whole number`,
		`{{money .subject.total "EUR"}}`:         `error: the amount is a string`,
		`{{money (print .subject.cents) "EUR"}}`: `error: the amount is a string`,
		`{{amount .subject.total "eur"}}, {{amount .args.amount "USD"}}, {{amount 400 "EUR"}}, {{amount 400 "JPY"}}`: `20.00 EUR, 19.99 USD, 400.00 EUR, 400 JPY`,
		`{{amount .args.amount "JPY"}}, {{amount "0.005" "USD"}}, {{amount 5 "XCG" 2}}`:                              `19.99 JPY, 0.005 USD, 5.00 XCG`,
		`{{money 1250 (print "idr")}}`: `error: IDR has 2 decimal places in ISO 4217 and 0 in common use`,
		`{{date .now}}, {{date "2026-01-31"}}, {{date "2026-01-31T23:30:00-02:00"}}, {{date 86400}}`: `2030-02-01, 2026-01-31, 2026-02-01, 1970-01-02`,
		`{{date 1769817600000}}`:         `error: not a date`,
		`{{amount "1,000.00" "USD"}}`:    `error: not a number in plain digits`,
		`{{amount .subject.none "USD"}}`: `error: not a number in plain digits`,
		`{{money 5 .subject.total}}`:     `error: not a known currency`,
		`{{money 1250 "IDR" 0}}, {{money 1250 "IDR" 2}}, {{money 1250 "XCG" 2}}`: `1250 IDR, 12.50 IDR, 12.50 XCG`,
	} {
		template, problems := CompileTemplate(source(text), scope)
		if template == nil {
			t.Fatalf("%s: %v", text, problems)
		}
		got, err := template.Text(inputs(), nil)
		if message, fails := strings.CutPrefix(want, "error: "); fails && !strings.Contains(fmt.Sprint(err), message) || !fails && got != want {
			t.Errorf("%s = %q, %v; want %s", text, got, err, want)
		}
	}
}

func TestMoneyRefusesWhatIsKnownNotToBeAnInteger(t *testing.T) {
	for _, path := range []string{".args.note", ".args.amount", "$.args.note", ".args.tags"} {
		_, got := CompileTemplate(source(`{{money `+path+` "EUR"}}`), scope)
		assert.Contains(t, path, fmt.Sprint(got), path+" is not an integer", "use amount")
	}
}

func TestTemplateProblemsHaveTheirLines(t *testing.T) {
	_, got := CompileTemplate(source("{{if .args.nite}}\n{{range .args.lines}}{{$.args.idd}}{{end}}{{else}}\n{{money (.args.amont) \"«hush»\"}}{{end}}"), scope)
	want := []Problem{
		{1, "args has no field nite; did you mean note?"},
		{2, "args has no field idd; did you mean id?"},
		{3, "args has no field amont; did you mean amount?"},
		{3, `"${V}" is not a known currency; use a code such as USD, or give its decimal places after it`},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`args.lines.map(l, l.cents * 1.5).sum() > «2» ? {"a": args.?note} : subject["b"]`)
	f.Add(`{{range .args.lines}}{{money .cents "«USD»" | printf "%s"}}{{end}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if p, problems := Compile(source(text), scope, Any); p != nil {
			if out, err := p.JSON(inputs()); err == nil && out != nil && !json.Valid(out) {
				t.Errorf("it gave %s", out)
			}
			p.Reads("subject")
			p.Implies(p)
		} else if len(problems) == 0 {
			t.Error("there is neither a program nor a problem")
		}
		if template, problems := CompileTemplate(source(text), scope); template == nil && len(problems) == 0 {
			t.Error("there is neither a template nor a problem")
		}
	})
}
