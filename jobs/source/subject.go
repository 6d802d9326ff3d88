package source

import "fmt"

// Subject stands for what the source looks at, whatever it makes of that. An earlier look serves any source with the same.
func (s *Source) Subject() string { return digest(fmt.Sprintf("%s %q", s.Spec.Kind, s.subject)) }
