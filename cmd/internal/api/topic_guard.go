package api

var guardTopic = topic{}
