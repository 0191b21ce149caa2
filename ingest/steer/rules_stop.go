package steer

// stopRules are the rails that judge the end of a turn, and lessons.
var stopRules = []Rule{}
