package api

var setupTopic = topic{}
