package report

import (
	"encoding/json"
	"reflect"
	"strings"
)

// walk visits every string and list that can be reached from a pointer, lists before their items. Going by
// reflection means that a field added to the evidence is bounded and made inert without anybody remembering to.
func walk(root any, visit func(v reflect.Value, field reflect.StructField)) {
	var descend func(v reflect.Value, field reflect.StructField)
	descend = func(v reflect.Value, field reflect.StructField) {
		switch v.Kind() {
		case reflect.String:
			visit(v, field)
		case reflect.Pointer:
			if !v.IsNil() {
				descend(v.Elem(), field)
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if field := v.Type().Field(i); field.IsExported() {
					descend(v.Field(i), field)
				}
			}
		case reflect.Slice:
			visit(v, field)
			for i := range v.Len() {
				descend(v.Index(i), field)
			}
		}
	}
	descend(reflect.ValueOf(root), reflect.StructField{})
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// asSaved is a deep copy that holds just what a reader of the file will get.
func asSaved[T any](v T) (saved T) {
	data, _ := json.Marshal(v) // evidence is plain data
	_ = json.Unmarshal(data, &saved)
	return saved
}
