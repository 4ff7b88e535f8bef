package request

// SettleIf settles the held requests that isDue chooses, for a reader whose logs have no end.
// They stay known while there is room, so that a part which comes later is not taken for another request.
func (j *Joiner) SettleIf(isDue func(*Request) bool) {
	open := unsettledByStart(j.open)
	demoteUnlinkedBlocks(open)
	for _, r := range open {
		if isDue(r) {
			j.settle(r)
		}
	}
	for _, r := range j.routine {
		isWaiting := !r.inOpen && !r.merged && !r.settled
		if isWaiting && isDue(r) {
			j.settle(r)
		}
	}
}

// ShareLatencies sets the shares of an audit event's part from its Latencies.
func (p *Part) ShareLatencies() { p.Shares = latencyShares(p.Latencies) }
