package table

import (
	"github.com/apache/arrow/go/v17/arrow"

	"example.com/strata/internal/base/value"
)

// A Format is a way to write rows.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
	Arrow     Format = "arrow"
	Avro      Format = "avro"
	Protobuf  Format = "protobuf"
)

// A Schema is all that is needed to read a source the same way again. It can be stored as JSON.
type Schema struct {
	Format Format `json:"format"`
	// Columns are the names as written, which may be empty or repeat; see [Schema.Names].
	// JSON rows may bring new keys at any point, which [Fold] appends.
	Columns []string `json:"columns"`
	// Types has each column's type, or is nil while they have to be inferred.
	Types []ColumnType `json:"types,omitempty"`
	// Declared says that the rows came with their types. Empty text then differs from null, and
	// CSV writes it as "".
	Declared bool `json:"declared,omitempty"`
	// PathColumns names those of the declared columns that come from the names of folders. Their
	// types are inferred all the same.
	PathColumns []string `json:"path_columns,omitempty"`
	// Unnamed says that the input had no header, and no names were given.
	Unnamed bool `json:"unnamed,omitempty"`
	// Delimiter separates the fields of CSV messages. Files each have their own.
	Delimiter string `json:"delimiter,omitempty"`
	// Quoting is that of CSV messages.
	Quoting Quoting     `json:"quoting,omitzero"`
	Hint    DecimalHint `json:"decimal_hint"`
	Rules   Rules       `json:"rules"`
	// Derived has the types of the columns that expressions have made, by name. Their text is Strata's own.
	Derived map[string]value.Type `json:"derived,omitempty"`
	// Binding is nil until [Bind] has appended the columns of the rules.
	Binding *Binding `json:"binding,omitempty"`
	// Framing is nil unless the rows are messages with registered schemas.
	Framing *Framing `json:"framing,omitempty"`
}

// A ColumnType is a column's type, and what it takes to read its text as that.
type ColumnType struct {
	value.Type
	// Mark is the decimal mark of numbers that may be written as people write them.
	Mark string `json:"mark,omitempty"`
	// Exact says that Strata wrote the values itself, so that no marker of a missing one applies.
	Exact bool `json:"exact,omitempty"`
	// Stray names a cell that keeps a column of numbers text, whose order is not that of numbers.
	Stray string `json:"stray,omitempty"`
	// Unclear says that Stray is about the decimal mark or the currency, and not about a word.
	Unclear bool `json:"unclear,omitempty"`
	// Dates says that Stray is about dates, and not numbers. Only a [Binding] notes that.
	Dates bool `json:"dates,omitempty"`
	// Merges names texts that the type would take for one value.
	Merges string `json:"merges,omitempty"`
	// Arrays says that the text seems to be JSON arrays.
	Arrays bool `json:"arrays,omitempty"`
}

// Lossless returns the column's type, or text if the type would merge some of its texts.
func (c ColumnType) Lossless() ColumnType {
	if c.Merges != "" {
		return ColumnType{Type: value.TextType}
	}
	return c
}

// Rounded returns the type that reads a column of numbers as the nearest floats.
func (c ColumnType) Rounded() ColumnType {
	// Without a mark, a whole number that no float holds would be refused.
	if c.Kind != value.Float && c.Mark == "" {
		c.Mark = "."
	}
	return ColumnType{Type: value.Float64Type, Mark: c.Mark, Exact: c.Exact}
}

// DeclaredSchema returns the schema of a format that has those fields.
func DeclaredSchema(format Format, fields []value.Field, rules Rules) (*Schema, error) {
	schema := &Schema{Format: format, Declared: true, Hint: TypedHint, Rules: rules}
	for _, field := range fields {
		schema.Columns = append(schema.Columns, field.Name)
		schema.Types = append(schema.Types, ColumnType{Type: field.Type})
	}
	return schema, rules.CheckColumnCount(len(fields))
}

// SchemaOf returns the schema of a source that delivers Arrow records.
func SchemaOf(schema *arrow.Schema) (*Schema, error) {
	fields, err := value.FieldsOf(schema.Fields())
	if err != nil {
		return nil, err
	}
	return DeclaredSchema(Arrow, fields, Rules{})
}

// ArrowSchema returns the schema of records with those columns.
func ArrowSchema(names []string, types []ColumnType) *arrow.Schema {
	fields := make([]value.Field, len(names))
	for i, name := range names {
		fields[i] = value.Field{Name: name, Type: types[i].Type}
	}
	return arrow.NewSchema(value.ArrowFields(fields), nil)
}

// declaresNumber reports that a column's text is Strata's own, to which no convention applies.
func (s *Schema) declaresNumber(column int) bool {
	if derived, ok := s.Derived[s.Columns[column]]; ok {
		return derived.IsNumber()
	}
	return s.Declared && s.Types[column].IsNumber() && s.Types[column].Mark == ""
}
