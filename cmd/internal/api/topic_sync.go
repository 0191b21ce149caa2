package api

var syncTopic = topic{
	routes: []handler{Join, Leave, SyncNow, SyncStatus, Share, AddSubscriber, Subscribers, RemoveSubscriber, Emit},
	start:  startSync,
}
