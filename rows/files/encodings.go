package files

import (
	"cmp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"example.com/strata/internal/base/fault"
)

// otherNames has what Windows, Python and databases call encodings, without hyphens or underscores.
var otherNames = map[string]string{
	"cp932": "shift_jis", "windows932": "shift_jis", "shiftjis": "shift_jis", "eucjp": "euc-jp",
	"cp936": "gbk", "ms936": "gbk", "windows936": "gbk",
	"cp949": "euc-kr", "ms949": "euc-kr", "uhc": "euc-kr", "euckr": "euc-kr",
	"cp950": "big5", "ms950": "big5", "windows950": "big5",
	"cp874": "windows-874", "macroman": "macintosh", "maccyrillic": "x-mac-cyrillic", "cp858": "ibm00858",
	"cp65001": "utf-8", "utf8sig": "utf-8", "utf8bom": "utf-8", "utf8mb4": "utf-8",
	"utf16": "utf-16", "utf16le": "utf-16le", "ucs2le": "utf-16le", "cp1200": "utf-16le", "utf16be": "utf-16be", "cp1201": "utf-16be",
}

// encodingNamed knows the labels of WHATWG and of IANA, and other names that people use.
func encodingNamed(name string) (encoding.Encoding, error) {
	label := strings.ToLower(strings.TrimSpace(cmp.Or(name, "utf-8")))
	bare := strings.NewReplacer("-", "", "_", "", " ", "").Replace(label)
	codePage := "cp" + strings.TrimLeft(bare, "abcdefghijklmnopqrstuvwxyz")
	labels := []string{label, otherNames[bare], strings.ReplaceAll(label, "_", "-"), bare}
	if strings.HasPrefix(bare, "win") || bare == codePage[len("cp"):] {
		labels = append(labels, codePage, otherNames[codePage])
	}
	for _, lookUp := range []func(string) (encoding.Encoding, error){htmlindex.Get, ianaindex.IANA.Encoding} {
		for _, label := range labels {
			if text, err := lookUp(label); err == nil && text != nil && text != encoding.Replacement {
				return text, nil
			}
		}
	}
	return nil, fault.New(fault.Encoding, "unknown encoding %q", name)
}
