package api

var continuityTopic = topic{}
