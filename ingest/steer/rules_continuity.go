package steer

// continuityRules are the rules that tell a session what others did.
var continuityRules = []Rule{}
