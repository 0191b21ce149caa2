package observe

// continuityObservers record what handoff, stagnation and stored results need.
var continuityObservers = []Observer{toolEffect, fileContents, offloadable, memoryPersist}
