package api

var gateTopic = topic{}
