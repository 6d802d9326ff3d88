package source

// Continues reports whether the source looks at what an earlier version of it did, and so keeps what that had seen.
func (s *Source) Continues(earlier *Source) bool { return s.signature == earlier.signature }
