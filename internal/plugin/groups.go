package plugin

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// A group is a component of the Kubernetes provider that stands for some objects. It arrives as a URN alone, and the
// engine has no outputs for it. But it names each member after itself, as in "app:default/web", so the stack shows them.

var (
	groupType           = regexp.MustCompile(`^kubernetes:(yaml/v2:Config(File|Group)|helm\.sh/v4:Chart|kustomize/v2:Directory)$`)
	kubernetesComponent = regexp.MustCompile(`^kubernetes:(yaml|helm\.sh|kustomize)(/v\d+)?:(ConfigFile|ConfigGroup|Chart|Directory)$`)
)

func isGroup(urn resource.URN) bool { return groupType.MatchString(string(urn.Type())) }

// isKubernetesComponent is also true of the older kinds of group, which are local components.
func isKubernetesComponent(token string) bool { return kubernetesComponent.MatchString(token) }

// membersOf returns those of a group that the stack shows, and tells the run of them. It is nil for any other resource.
//
// A preview has only those of the last up. Any other is being created, which the engine says of the group as a whole.
func (s *session) membersOf(group resource.URN) ([]resource.URN, error) {
	if !isGroup(group) {
		return nil, nil
	}
	return s.members.Get(group, func() ([]resource.URN, error) {
		snapshot, err := s.stackByNow()
		if err != nil {
			return nil, err
		}
		members, err := s.membersIn(snapshot, group)
		if err != nil {
			return nil, err
		}
		s.run.Ledger.NoteChildren(group, members)
		return members, nil
	})
}

// stackByNow returns the stack with whatever the backend shows of this run's writes.
func (s *session) stackByNow() (*engine.Snapshot, error) {
	if s.run.Engine.IsPreview() {
		return s.run.Engine.Snapshot()
	}
	return s.run.Engine.LoadAgain()
}

// membersIn returns the stored members of a group that it still declares.
func (s *session) membersIn(snapshot *engine.Snapshot, group resource.URN) (members []resource.URN, err error) {
	for _, stored := range snapshot.URNs() {
		if !strings.HasPrefix(stored.Name(), group.Name()+":") {
			continue
		}
		// An alias may have moved the group, and its members with it. So this asks for the URN that a member would have now.
		urn := s.run.Engine.URN(group, string(stored.Type()), stored.Name())
		if slices.Contains(members, urn) {
			continue
		}
		record, err := s.run.Engine.DescribeNow(urn)
		if err != nil {
			return nil, err
		}
		if record.Found && !record.Component {
			members = append(members, urn)
		}
		if !record.Found && urn == stored {
			s.run.Ledger.NoteDroppedChild(group)
		}
	}
	return members, nil
}

// proof is the members of a group, if they are sure to be all.
type proof struct {
	members []resource.URN
	isSure  bool
}

// prove finds all the members of a group, as its producers need: a member that was missed might leave an old object to be read.
//
// Some backends do not show an up its own writes, and so would hide a new member. So this stores a mark once the group is
// done, and then loads the stack. If that has the mark, it has every member. The mark is a read, which counts as no change.
func (s *session) prove(group resource.URN) (p proof, err error) {
	e := s.run.Engine
	digest := sha256.Sum256([]byte(group.QualifiedType()))
	name := fmt.Sprintf("%s-members-%x", group.Name(), digest[:4])
	urn := e.URN("", engine.StashType, name)

	mark := resource.NewProperty(rand.Text())
	if e.IsPreview() {
		mark, err = s.storedMark(urn)
		if err != nil {
			return p, err
		}
	}
	if _, err := e.RegisterRead(engine.Read{Type: engine.StashType, Name: name, ID: "mark", State: resource.PropertyMap{"input": mark}}); err != nil {
		return p, err
	}

	snapshot, err := s.stackByNow()
	if err != nil {
		return p, err
	}
	shown, err := snapshot.Outputs(urn)
	if err != nil {
		return p, err
	}
	p.isSure = e.IsPreview() || shown["input"].DeepEquals(mark)
	p.members, err = s.membersIn(snapshot, group)
	return p, err
}

// storedMark returns the mark of the last up, so that a preview shows no difference in it.
func (s *session) storedMark(urn resource.URN) (resource.PropertyValue, error) {
	snapshot, err := s.run.Engine.Snapshot()
	if err != nil || !snapshot.Has(urn) {
		return resource.NewProperty(""), err
	}
	stored, err := snapshot.Outputs(urn)
	return stored["input"], err
}

// groupRemedy ends the refusal of a group as a producer. An SDK has no resource for a member that is of a custom kind.
const groupRemedy = "\n  give its `resources` instead; in YAML, or if it holds a custom kind, name it in `dependsOn` and add `wait` or `until`"

// fillGroup gives g, which an input names as a producer, all of its members.
func (c *call) fillGroup(in input, urn resource.URN, g *group) error {
	s := c.session
	p, err := s.proofs.Get(urn, func() (proof, error) { return s.prove(urn) })
	if err != nil {
		return err
	}
	if _, err := s.membersOf(urn); err != nil {
		return err
	}
	for _, member := range p.members {
		r, err := s.resourceAt(member)
		if err != nil {
			return err
		}
		g.Resources = append(g.Resources, r)
	}

	// A read goes ahead only behind a group that is complete, so no other needs its members. One that may enclose the read cannot be asked.
	mayEnclose, err := c.mayBeEnclosedBy(urn)
	if err != nil {
		return err
	}
	if mayEnclose {
		return in.errorf("is %s, which may be an ancestor of the read"+groupRemedy, redact.Quote(urn.Name()))
	}
	isComplete, err := s.run.Ledger.IsComplete(urn)
	switch {
	case err != nil || !isComplete:
		return err
	case !p.isSure:
		// A refresh or a destroy that runs the program stores no mark either. There the read is left out.
		refusal := in.errorf("is %s, and the stack's backend does not show an up what that has made"+groupRemedy, redact.Quote(urn.Name()))
		if targeted, _, err := s.run.Engine.IsTargetedRun(refusal); !targeted {
			return cmp.Or(err, refusal)
		}
		c.followValue(sdk.Value{})
	case p.members == nil && s.run.Engine.IsPreview():
		c.followValue(sdk.Value{}) // Its inputs may be unknown, or an alias may be about to rename its members.
	case p.members == nil:
		return in.errorf("is %s, which has no member that is named after it"+groupRemedy, redact.Quote(urn.Name()))
	}
	return nil
}
