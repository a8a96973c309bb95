package files

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/strata/internal/base/infer"
	"example.com/strata/internal/base/store"
	"example.com/strata/internal/base/value"
)

// A Partition is a column whose value a folder's name gives for all files in it, as in day=2026-01-31.
type Partition struct {
	Name string
	// Value is the text without its escapes.
	Value  string
	IsNull bool
	// Type is inferred from the column's values in the whole listing.
	Type value.Type
}

// nullMarkers are what Hive, and Spark and Arrow after it, and what DuckDB write for null.
var nullMarkers = []string{"__HIVE_DEFAULT_PARTITION__", "NULL"}

func findPartitions(entries []Entry) error {
	byFolder := map[string][]Partition{}
	for i := range entries {
		folder, _ := filepath.Split(entries[i].Name)
		partitions, isKnown := byFolder[folder]
		if !isKnown {
			var err error
			if partitions, err = parsePartitions(folder); err != nil {
				return fmt.Errorf("%s: %w", entries[i].Name, err)
			}
			byFolder[folder] = partitions
		}
		entries[i].Partitions = partitions
	}
	types := map[string]value.Type{}
	for name, texts := range partitionTexts(entries) {
		types[name] = inferType(texts)
	}
	for _, partitions := range byFolder {
		for i := range partitions {
			p := &partitions[i]
			p.Type = types[p.Name]
			p.IsNull = p.IsNull || p.Value == "" && p.Type.Kind != value.Text
		}
	}
	return nil
}

// partitionTexts lists the values of each column, mostly once.
func partitionTexts(entries []Entry) map[string][]string {
	texts := map[string][]string{}
	for _, entry := range entries {
		for _, p := range entry.Partitions {
			if before := texts[p.Name]; len(before) == 0 || before[len(before)-1] != p.Value {
				texts[p.Name] = append(before, p.Value)
			}
		}
	}
	return texts
}

func parsePartitions(folder string) (partitions []Partition, _ error) {
	if store.IsWeb(folder) {
		folder = unescape(folder) // These are the URL's own escapes.
	}
	// Cleaning takes out the folders that the path only passes through.
	for step := range strings.SplitSeq(filepath.ToSlash(filepath.Clean(folder)), "/") {
		name, text, isPartition := strings.Cut(step, "=")
		if !isPartition || name == "" {
			continue
		}
		p := Partition{Name: unescape(name), IsNull: slices.Contains(nullMarkers, text)}
		if !p.IsNull {
			p.Value = unescape(text)
		}
		if !utf8.ValidString(p.Name) || !utf8.ValidString(p.Value) {
			return nil, fmt.Errorf("the folder name %q is not UTF-8", step)
		}
		// If a name comes twice, the folder nearer to the file counts.
		partitions = slices.DeleteFunc(partitions, func(outer Partition) bool { return outer.Name == p.Name })
		partitions = append(partitions, p)
	}
	return partitions, nil
}

var escape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// unescape keeps a % that starts no escape, and a +, as Hive does.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		code, _ := strconv.ParseUint(escaped[1:], 16, 8)
		return string([]byte{byte(code)})
	})
}

// verdictOn applies the rule for a column of CSV.
func verdictOn(texts []string, isMissing func([]byte) bool) infer.Verdict {
	rules := &infer.Rules{Mark: '.', IsMissing: isMissing}
	var profile infer.Profile
	for _, text := range texts {
		profile.Add([]byte(text), rules, func() (int, int64) { return 0, 0 })
	}
	return profile.Verdict()
}

// inferType takes no word for a missing value, and gives text if two names might be one value.
func inferType(texts []string) value.Type {
	verdict := verdictOn(texts, func([]byte) bool { return false })
	isMisfit := func(text string) bool {
		_, ok := newConstant(&verdict.Type, text, text == "")
		return !ok
	}
	if verdict.Loose || slices.ContainsFunc(texts, isMisfit) {
		return value.TextType
	}
	return verdict.Type
}
