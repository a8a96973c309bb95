package protobuf

import (
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"example.com/strata/internal/base/fault"
)

// A file is a schema whose type names have not been looked up. If it was text, its options have
// not been interpreted either, so those for which no definition is at hand do no harm.
type file struct {
	*descriptorpb.FileDescriptorProto
	isText bool
}

// parseFile reads a .proto file, or its descriptor in base64, as some clients register it.
func parseFile(text string) (_ file, err error) {
	defer fault.Recover(&err, "schema")
	if encoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		descriptor := &descriptorpb.FileDescriptorProto{}
		return file{FileDescriptorProto: descriptor}, proto.Unmarshal(encoded, descriptor)
	}
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse("line", strings.NewReader(text), handler)
	if err != nil {
		return file{}, err
	}
	// A registry writes the entries of maps out, which validation would refuse.
	result, err := parser.ResultFromAST(tree, false, handler)
	if err != nil {
		return file{}, err
	}
	return file{result.FileDescriptorProto(), true}, nil
}

//go:embed known.proto
var knownText string

var knownFile = sync.OnceValues(func() (file, error) { return parseFile(knownText) })

// nameAt returns the full name of the message that some indexes lead to. As in Confluent's
// registry, they count the messages that the schema spells out.
func (f file) nameAt(indexes []int) (string, error) {
	name, messages := f.GetPackage(), f.GetMessageType()
	for _, index := range indexes {
		if f.isText {
			messages = slices.DeleteFunc(slices.Clone(messages), func(m *descriptorpb.DescriptorProto) bool { return m.GetOptions().GetMapEntry() })
		}
		if index < 0 || index >= len(messages) {
			return "", fmt.Errorf("%w %v", ErrNoMessage, indexes)
		}
		name, messages = join(name, messages[index].GetName()), messages[index].GetNestedType()
	}
	return name, nil
}

// ErrNoMessage says that indexes lead to no message of a schema.
var ErrNoMessage = errors.New("the schema has no message at the indexes")

func join(scope, name string) string { return strings.TrimPrefix(scope+"."+name, ".") }

type uninterpreted interface {
	GetUninterpretedOption() []*descriptorpb.UninterpretedOption
}

// option returns the value of a built-in option in a schema that was text.
func option(options uninterpreted, name string) (text string, ok bool) {
	for _, o := range options.GetUninterpretedOption() {
		var parts []string
		for _, part := range o.GetName() {
			if parts = append(parts, part.GetNamePart()); part.GetIsExtension() {
				parts = append(parts, "(extension)")
			}
		}
		switch {
		case strings.Join(parts, ".") != name:
		case o.PositiveIntValue != nil:
			return strconv.FormatUint(o.GetPositiveIntValue(), 10), true
		case o.NegativeIntValue != nil:
			return strconv.FormatInt(o.GetNegativeIntValue(), 10), true
		case o.DoubleValue != nil:
			return strconv.FormatFloat(o.GetDoubleValue(), 'g', -1, 64), true
		default:
			return o.GetIdentifierValue() + string(o.GetStringValue()) + o.GetAggregateValue(), true
		}
	}
	return "", false
}

type featured interface {
	uninterpreted
	GetFeatures() *descriptorpb.FeatureSet
}

// isImplicit tells whether a field that is not written is zero, given whether that is the rule around it.
func isImplicit(options featured, around bool) bool {
	const implicit = descriptorpb.FeatureSet_IMPLICIT
	if presence, ok := option(options, "features.field_presence"); ok {
		return presence == implicit.String()
	}
	if features, _ := option(options, "features"); strings.Contains(features, "field_presence") {
		return strings.Contains(features, implicit.String())
	}
	if presence := options.GetFeatures().GetFieldPresence(); presence != 0 {
		return presence == implicit
	}
	return around
}

// declaredDefault returns the default of a field: a number, a name, or the content of a string or bytes.
func declaredDefault(d *descriptorpb.FieldDescriptorProto) (text string, ok bool) {
	if d.DefaultValue == nil {
		return option(d.GetOptions(), "default")
	}
	if d.GetType() != descriptorpb.FieldDescriptorProto_TYPE_BYTES {
		return d.GetDefaultValue(), true
	}
	// They are escaped as in C.
	text, err := strconv.Unquote(`"` + strings.NewReplacer(`\\`, `\\`, `\'`, `'`).Replace(d.GetDefaultValue()) + `"`)
	return text, err == nil
}
