package api

var runTopic = topic{}

type runState struct{}
