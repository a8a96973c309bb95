package table

// Framing says how to read messages that start with the id of a schema in a registry. It has the
// schemas themselves, so that a second reading needs no registry.
type Framing struct {
	// Writers are in the order in which their fields became columns.
	Writers []Writer `json:"writers"`
	// Retyped lists the columns whose values have had two texts in the course of a stream.
	Retyped []int `json:"retyped,omitempty"`
	// Defaults has, as fields of CSV, what some columns are in the rows from before they appeared.
	Defaults map[int]string `json:"defaults,omitempty"`
}

// A Writer is the schema of the messages that start with some bytes.
type Writer struct {
	Frame []byte `json:"frame"`
	// ID is the registry's number for it.
	ID int `json:"id"`
	// Format is Avro, Protobuf or JSONLines. It is empty if the messages are bad, and Fault says why.
	Format Format `json:"format,omitempty"`
	Fault  string `json:"fault,omitempty"`
	Text   string `json:"text,omitempty"`
	// References are the texts of the schemas that it uses, each after those that it uses itself.
	References []string `json:"references,omitempty"`
}
