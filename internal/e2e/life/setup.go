package life

import (
	"fmt"
	"slices"
	"strings"
)

// Provider is how a program tells its Kubernetes provider where the cluster is.
type Provider string

// With Default and Ambient, KUBECONFIG names the cluster. With Path and Contents it leads nowhere.
const (
	Default  Provider = "default"
	Path     Provider = "path"
	Contents Provider = "contents"
	Ambient  Provider = "ambient"
)

// Providers has them all.
var Providers = []Provider{Default, Path, Contents, Ambient}

// Setup is how a program is laid out and started.
type Setup struct {
	Provider Provider
	// Automation is whether the program runs in a process that outlasts the commands. Otherwise the CLI starts it.
	Automation bool
	// Tracked is whether the program is wrapped in read.Tracked.
	Tracked bool
	// Inside is whether each recipe is in a component, from which it inherits its provider. Otherwise it is at the top.
	Inside bool
	// Two is whether the program uses each recipe twice.
	Two bool
}

// choice is one of a set-up's switches, and the word for it.
type choice struct {
	word string
	on   *bool
}

func (s *Setup) choices() []choice {
	return []choice{{"automation", &s.Automation}, {"tracked", &s.Tracked}, {"inside", &s.Inside}, {"two", &s.Two}}
}

// String gives the provider and the choices that are on, as in "ambient,tracked".
func (s Setup) String() string {
	words := []string{string(s.Provider)}
	for _, c := range s.choices() {
		if *c.on {
			words = append(words, c.word)
		}
	}
	return strings.Join(words, ",")
}

// ParseSetup is the reverse of [Setup.String]. The words may come in any order, and the provider may be left out.
func ParseSetup(text string) (Setup, error) {
	s := Setup{Provider: Default}
	choices := s.choices()
	for word := range strings.SplitSeq(text, ",") {
		i := slices.IndexFunc(choices, func(c choice) bool { return c.word == word })
		switch {
		case i >= 0:
			*choices[i].on = true
		case slices.Contains(Providers, Provider(word)):
			s.Provider = Provider(word)
		default:
			return s, fmt.Errorf("%q is no choice of a set-up: use one of %s, and any of automation, tracked, inside and two", word, Providers)
		}
	}
	return s, nil
}

// Setups returns every set-up that has one of the providers.
func Setups(providers ...Provider) []Setup {
	var all []Setup
	for _, provider := range providers {
		s := Setup{Provider: provider}
		choices := s.choices()
		for bits := range 1 << len(choices) {
			for i, c := range choices {
				*c.on = bits>>i&1 == 1
			}
			all = append(all, s)
		}
	}
	return all
}

// Uncovered names the choices that none of the set-ups makes, such as "not tracked".
func Uncovered(setups []Setup, providers ...Provider) []string {
	made := map[string]bool{}
	for _, s := range setups {
		made[string(s.Provider)] = true
		for _, c := range s.choices() {
			made[c.word] = made[c.word] || *c.on
			made["not "+c.word] = made["not "+c.word] || !*c.on
		}
	}
	var wanted []string
	for _, provider := range providers {
		wanted = append(wanted, string(provider))
	}
	for _, c := range new(Setup).choices() {
		wanted = append(wanted, c.word, "not "+c.word)
	}
	return slices.DeleteFunc(wanted, func(word string) bool { return made[word] })
}
