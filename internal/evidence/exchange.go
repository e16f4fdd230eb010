package evidence

// Exchange is the HTTP side of a conversation with a remote server.
type Exchange struct {
	// Status and Body are those of the first answer that was not a success.
	Status int    `json:"status,omitempty"`
	Body   string `json:"body,omitempty"`
}
