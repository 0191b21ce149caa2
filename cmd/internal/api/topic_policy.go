package api

var policyTopic = topic{}
