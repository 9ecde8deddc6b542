package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

func encodedSample(t testing.TB) []byte {
	sample, err := structpb.NewStruct(map[string]any{
		"": "no name", "null": nil, "number": 1.5, "list": []any{true, "x"}, "empty": map[string]any{},
		"outputs": map[string]any{"urn:a": map[string]any{"type": "t"}, "urn:b": "text"},
	})
	require.NoError(t, err)
	encoded, err := proto.Marshal(sample)
	require.NoError(t, err)
	return encoded
}

// FuzzEncodedStruct requires the values that the library decodes, of whatever that would encode.
func FuzzEncodedStruct(f *testing.F) {
	f.Add(encodedSample(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = encodedStruct(data).values() // No input may panic.
		var want structpb.Struct
		if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, &want) != nil {
			return
		}
		canonical, err := proto.Marshal(&want)
		require.NoError(t, err)
		values, err := encodedStruct(canonical).values()
		require.NoError(t, err)
		require.Len(t, values, len(want.GetFields()))
		for name, v := range want.GetFields() {
			got, err := values[name].decode()
			require.NoError(t, err)
			assert.True(t, proto.Equal(v, got), name)
			inner, err := values[name].values()
			require.NoError(t, err)
			assert.Len(t, inner, len(v.GetStructValue().GetFields()), name)
		}
	})
}

func TestAReplyThatIsCutShortIsAnError(t *testing.T) {
	whole := encodedSample(t)
	_, err := encodedStruct(whole[:len(whole)-1]).values()
	assert.Error(t, err)
}
