package evidence

// Defect is one way in which a server's answers depart from what some client demands. Whether it matters is for each
// client's rules to say.
type Defect struct {
	Kind DefectKind `json:"kind" redact:"-"`
	// Fault names the field and what is wrong with it, where it was first seen.
	Fault string `json:"fault"`
	// Tools are those that have it. A defect of the whole answer has none.
	Tools []string `json:"tools,omitempty"`
}

// DefectKind groups the departures that every known client treats alike.
type DefectKind string

// Defects of a whole answer.
const (
	NullInHello DefectKind = "null-in-hello" // an optional member of the answer to initialize
	NullInList  DefectKind = "null-in-list"  // _meta beside the list of tools
	NullCursor  DefectKind = "null-cursor"
	// UndeclaredTools are listed by a server whose capabilities lack them.
	UndeclaredTools DefectKind = "undeclared-tools"

	MixedReply   DefectKind = "mixed-reply"   // error or method stands beside the result, usually as null
	ExtraMember  DefectKind = "extra-member"  // any other member does
	QuotedID     DefectKind = "quoted-id"     // the request's number comes back as text
	FractionalID DefectKind = "fractional-id" // or as 1.0
	UnaskedBatch DefectKind = "unasked-batch"
	NotUnicode   DefectKind = "not-unicode" // half of a surrogate pair, or bytes that are not UTF-8
)

// Defects of a tool.
const (
	Nameless     DefectKind = "nameless"
	NullMember   DefectKind = "null-member"  // an optional one, such as description
	WrongMember  DefectKind = "wrong-member" // of another type, or a missing inputSchema
	BadExecution DefectKind = "bad-execution"

	RootType        DefectKind = "root-type"    // inputSchema.type is not "object"
	RootKeyword     DefectKind = "root-keyword" // inputSchema's properties or required has another type
	RootCombinator  DefectKind = "root-combinator"
	PropertyKey     DefectKind = "property-key"
	BooleanProperty DefectKind = "boolean-property"
	ScalarProperty  DefectKind = "scalar-property" // text, a number or null stands for a property's schema
	InnerKeyword    DefectKind = "inner-keyword"   // further in, one that gives the schema its structure has another type
	InnerValue      DefectKind = "inner-value"     // any other breach of JSON Schema, such as the type "int"
	UntypedItems    DefectKind = "untyped-items"   // an array has no items, which JSON Schema allows and some models do not
	TupleItems      DefectKind = "tuple-items"     // items is a list, which only the older drafts allow

	// HeaderMark is an x-mcp-header for which 2026-07-28 makes every client on HTTP drop the tool.
	HeaderMark DefectKind = "header-mark"

	NullOutput    DefectKind = "null-output"
	WrongOutput   DefectKind = "wrong-output"   // outputSchema is no object
	OutputRoot    DefectKind = "output-root"    // its type, properties or required is not as the protocol demands
	OutputInvalid DefectKind = "output-invalid" // it is not valid JSON Schema
	OutputDraft07 DefectKind = "output-draft-07"
)
