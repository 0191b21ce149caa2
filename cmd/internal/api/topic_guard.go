package api

var guardTopic = topic{routes: []handler{Check, Why, Explain, Allow, IdleAllowlist}}
