package steer

// actionRules are the floor, the always-on checks and the rails that judge an action.
var actionRules = []Rule{}
