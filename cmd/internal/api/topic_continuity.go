package api

var continuityTopic = topic{routes: []handler{
	Sessions, Presence, Stagnation, Handoff, HandoffSet,
	CapsuleCreate, CapsuleOpen, CapsuleLatest, CapsuleRotateKey, Trust, TrustChange,
}}
