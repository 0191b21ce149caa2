package api

var continuityTopic = topic{start: pruneDaily, routes: []handler{
	Sessions, Presence, Stagnation, Handoff, HandoffSet,
	CapsuleCreate, CapsuleOpen, CapsuleLatest, CapsuleRotateKey, Trust, TrustChange,
	Memories, Remember, MemoryImport, MemoryEdit, Result, ContentErase, OwnSpend,
}}
