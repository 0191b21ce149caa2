package api

var syncTopic = topic{}

type syncState struct{}
