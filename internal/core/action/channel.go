package action

// AskedThrough returns the channel through which the customer asked the model for the action.
// It is empty if they were signed in, or if an agent or a reviewer asked.
func (a *Action) AskedThrough() string {
	if a.Caller != nil {
		return ""
	}
	return a.Customer.Channel
}
