package api

var dashboardTopic = topic{routes: []handler{BoardNow, BoardSessions, BoardStory, BoardSpend, BoardAudit, Changes, Search}}
