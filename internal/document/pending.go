package document

import "errors"

type statement struct{}
type tomlEditor = jsonEditor
type yamlEditor = jsonEditor

func (d *Document) parseTOML() error                        { return errors.New("TOML is not supported yet") }
func (d *Document) parseYAML() error                        { return errors.New("YAML is not supported yet") }
func (d *Document) tableSource(*Node) string                { return "" }
func (d *Document) setTable(Path, *Node) (*Document, error) { return nil, ErrUnsafe }
