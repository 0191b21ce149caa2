package observe

// stopObservers record what gates and the rails at a stop need.
var stopObservers = []Observer{declarations}
