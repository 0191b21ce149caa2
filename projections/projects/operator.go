package projects

import "github.com/harness/harness/projections"

// SplitOrigins tells the machines of the person who has this origin, itself included, from those of their teammates.
func SplitOrigins(r projections.Reader, origin string) (own, team []string) {
	own = []string{origin}
	for _, other := range Origins(r) {
		switch {
		case other.ID == origin:
		case SameOperator(r, origin, other.ID):
			own = append(own, other.ID)
		default:
			team = append(team, other.ID)
		}
	}
	return own, team
}
