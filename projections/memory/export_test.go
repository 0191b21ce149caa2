package memory

var Decay = decay
