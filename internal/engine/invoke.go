package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// keepAll converts between property maps and the wire without losing a flag or following a reference.
var keepAll = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true, KeepByteString: true}

// question is an invoke of the built-in provider. Each of its functions takes one string.
type question struct {
	function, argument, value string
	// echo is the field of the reply that repeats the value.
	echo string
	// miss is the end of the error by which the engine says that there is no such thing. It may be "".
	miss string
}

var errChanged = errors.New("the answer is to another question")

// ask returns the reply to q, or nil for a miss.
//
// The program's invoke transforms apply to our invokes too, and may send them to another provider or change
// their arguments. So after a failure this adds a last transform that undoes that, and asks again, unless the engine is stopping.
func (e *Engine) ask(q question) (encodedStruct, error) {
	reply, err := e.send(q, "")
	if err == nil || errors.Is(err, errUnreachable) {
		return reply, err
	}
	restorer, cannotRestore := e.restorer.Get(e.newRestorer)
	if cannotRestore != nil {
		return nil, errors.Join(err, cannotRestore)
	}
	reply, err = e.send(q, restorer.mark(q))
	if errors.Is(err, errChanged) {
		return nil, fmt.Errorf("an invoke transform changed the call %s: make it leave tokens that start with pulumi: alone", q.function)
	}
	return reply, err
}

// send asks once. Unless mark is "", it goes along as an argument that the engine ignores.
func (e *Engine) send(q question, mark string) (encodedStruct, error) {
	conn, err := e.connection()
	if err != nil {
		return nil, err
	}
	args := q.args()
	if mark != "" {
		args.Fields[mark] = structpb.NewBoolValue(true)
	}
	// The result is the first field of the reply, so this type takes it undecoded.
	var reply wrapperspb.BytesValue
	err = conn.Invoke(e.ctx, pulumirpc.ResourceMonitor_Invoke_FullMethodName, &pulumirpc.ResourceInvokeRequest{
		Tok: q.function, Args: args, AcceptResources: true, AcceptsByteString: true,
	}, &reply)
	switch {
	case err != nil && q.miss != "" && strings.HasSuffix(err.Error(), q.miss):
		return nil, nil
	case err != nil:
		return nil, cmp.Or(unreachable(err), withoutCode(err))
	}
	return reply.GetValue(), q.checkEcho(reply.GetValue())
}

// checkEcho returns errChanged if a reply is not to q.
func (q question) checkEcho(reply encodedStruct) error {
	values, err := reply.values()
	if err != nil {
		return err
	}
	echo, err := values[q.echo].decode()
	if err == nil && echo.GetStringValue() != q.value {
		return errChanged
	}
	return err
}

func (q question) args() *structpb.Struct {
	return &structpb.Struct{Fields: map[string]*structpb.Value{q.argument: structpb.NewStringValue(q.value)}}
}

// argumentRestorer is an invoke transform that gives our own invokes back their arguments
// and their provider. It knows them by the name of an extra argument, and leaves all others alone.
type argumentRestorer struct {
	// questions has a question for each mark.
	questions sync.Map
}

func (e *Engine) newRestorer() (*argumentRestorer, error) {
	monitor, err := e.monitor()
	if err != nil {
		return nil, err
	}
	restorer := &argumentRestorer{}
	callback, err := e.serve(restorer.transform)
	if err != nil {
		return nil, err
	}
	_, err = monitor.RegisterStackInvokeTransform(e.ctx, callback)
	return restorer, withoutCode(err)
}

func (r *argumentRestorer) mark(q question) string {
	mark := "readafter " + q.function + " " + q.value
	r.questions.Store(mark, q)
	return mark
}

func (r *argumentRestorer) transform(request []byte) (proto.Message, error) {
	var call pulumirpc.TransformInvokeRequest
	if err := proto.Unmarshal(request, &call); err != nil {
		return nil, err
	}
	for name := range call.GetArgs().GetFields() {
		if q, ours := r.questions.Load(name); ours {
			return &pulumirpc.TransformInvokeResponse{Args: q.(question).args(), Options: &pulumirpc.TransformInvokeOptions{}}, nil
		}
	}
	return nil, nil
}

// properties decodes a map of a reply. A nil one is empty.
func properties(fields *structpb.Struct) (resource.PropertyMap, error) {
	return plugin.UnmarshalProperties(fields, keepAll)
}
