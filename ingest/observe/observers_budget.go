package observe

// budgetObservers record what the rules about spend need.
var budgetObservers = []Observer{budgetDay}
