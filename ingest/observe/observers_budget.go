package observe

// budgetObservers record the prices and the day that budgets are counted in.
var budgetObservers = []Observer{}
