package config

// guests reads a tool's key guests. A guest has no claims and an ID that no backend knows, so a
// tool that uses the customer can't be meant for one, and a missing claim could pass for good news.
func (l *loader) guests(t *tool, usesCustomer bool) {
	n := t.at["guests"]
	t.gate.Guests = l.boolean(n)
	switch t.info.Guests = t.gate.Guests; {
	case !t.gate.Guests:
	case t.info.Effect == "write":
		l.report(n.keyLine, "guests is only for a read, since a visitor must sign in to change anything; remove it")
	case t.gate.Internal:
		l.report(n.keyLine, "guests and internal are both set, but nobody can call an internal tool; keep one")
	case usesCustomer:
		l.report(n.keyLine, "%s uses the customer's ID or claims, and a guest has neither; remove guests, or add a tool for guests that does not use them", t.label)
	}
}
