package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func TestStatementsEndOnlyAtBareSemicolons(t *testing.T) {
	for script, want := range map[string][]string{
		"":                              nil,
		" ; -- a; b\n;":                 nil,
		"a; b":                          {"a", "b"},
		"a/*;*/b--;\nc":                 {"a b \nc"},
		"a /* b /* ; */ c; */ d; e":     {"a   d", "e"},
		`a ';''' ";""" E'\';'; b`:       {`a ';''' ";""" E'\';'`, "b"},
		`a '\'; b`:                      {`a '\'`, "b"},
		`a LIKE'\'; b ';'`:              {`a LIKE'\'`, "b ';'"},
		"a $$;$$ $x$ $$; $x$ $1; b":     {"a $$;$$ $x$ $$; $x$ $1", "b"},
		"a$b$; c$b$":                    {"a$b$", "c$b$"},
		"a /* not closed; DELETE":       {"a /* not closed; DELETE"},
		"a 'not closed; -- and no note": {"a 'not closed; -- and no note"},
	} {
		if got := Statements(script); !slices.Equal(got, want) {
			t.Errorf("%q has the statements %q, want %q", script, got, want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	for _, seed := range []string{"SELECT 1.5::x, $1, $a$ ; $a$ -- c", `E'\'' "a""b" /* /* */ */`, "é\xff'", "$$", "/*/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if tokens := Tokens(text); strings.Join(tokens, "") != text || slices.Contains(tokens, "") {
			t.Errorf("%q has the tokens %q", text, tokens)
		}
		for _, quoted := range []string{Literal(text), Name(text)} {
			if got := Statements(quoted + ";x"); !slices.Equal(got, []string{quoted, "x"}) {
				t.Errorf("%s is cut into %q", quoted, got)
			}
		}
	})
}
