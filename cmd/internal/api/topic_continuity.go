package api

var continuityTopic = topic{routes: []handler{Sessions, Presence, Stagnation, Handoff, HandoffSet}}
