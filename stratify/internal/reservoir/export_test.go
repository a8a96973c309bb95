package reservoir

// Hurry has the log settled and swept however small it is.
func (r *Reservoir) Hurry() { r.pace = pace{} }

// Logged returns the number of rows in the log.
func (r *Reservoir) Logged() int {
	entries, _ := r.log.size()
	return entries
}
