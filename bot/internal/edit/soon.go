package edit

// ExchangeSoon has Follow pull and push without waiting for its next turn. It does not wait.
func (e *Editor) ExchangeSoon() {
	select {
	case e.committed <- struct{}{}:
	default:
	}
}
