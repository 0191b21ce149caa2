package api

var dashboardTopic = topic{}
