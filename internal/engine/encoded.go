package engine

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

// The engine sends the whole stack where a run needs a few of its resources. So a reply stays as it came, and only those are decoded.

// encodedStruct is a structpb.Struct, and encodedValue a structpb.Value, in the wire format.
type (
	encodedStruct []byte
	encodedValue  []byte
)

// These are the numbers of the fields in google/protobuf/struct.proto.
const (
	entryOfStruct = 1
	keyOfEntry    = 1
	valueOfEntry  = 2
	structOfValue = 5
)

// values returns those of the struct, by name.
func (s encodedStruct) values() (map[string]encodedValue, error) {
	values := map[string]encodedValue{}
	err := eachField(s, func(number protowire.Number, entry []byte) error {
		if number != entryOfStruct {
			return nil
		}
		key, err := lastField(entry, keyOfEntry)
		if err == nil {
			values[string(key)], err = lastField(entry, valueOfEntry)
		}
		return err
	})
	return values, err
}

// values returns those of the struct that v holds. It has none if it holds anything else.
func (v encodedValue) values() (map[string]encodedValue, error) {
	held, err := lastField(v, structOfValue)
	if err != nil {
		return nil, err
	}
	return encodedStruct(held).values()
}

func (v encodedValue) decode() (*structpb.Value, error) {
	var decoded structpb.Value
	return &decoded, proto.Unmarshal(v, &decoded)
}

// lastField returns the content of a field of a message, or nil.
func lastField(message []byte, wanted protowire.Number) (found []byte, err error) {
	err = eachField(message, func(number protowire.Number, content []byte) error {
		if number == wanted {
			found = content
		}
		return nil
	})
	return found, err
}

// eachField calls visit with each field of a message that holds a text or another message.
func eachField(message []byte, visit func(protowire.Number, []byte) error) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return protowire.ParseError(size)
		}
		if kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(message)
			content, _ := protowire.ConsumeBytes(message[tagSize:])
			if err := visit(number, content); err != nil {
				return err
			}
		}
		message = message[size:]
	}
	return nil
}
