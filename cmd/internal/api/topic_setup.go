package api

var setupTopic = topic{routes: []handler{Examine}}
