package observe

// actionObservers record what an action would touch: a command's structure and resolved paths.
var actionObservers = []Observer{action, result}
