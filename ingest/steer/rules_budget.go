package steer

// budgetRules are the limits on spending.
var budgetRules = []Rule{}
