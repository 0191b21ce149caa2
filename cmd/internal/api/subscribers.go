package api

import (
	"context"

	"github.com/harness/harness/events/gateway"
)

// AddSubscriber gives the named subscriber its credentials.
var AddSubscriber = Action("subscribers.add", func(_ context.Context, call *Call, name string) (gateway.Subscriber, error) {
	if call.gateway == nil {
		return gateway.Subscriber{}, call.gatewayErr
	}
	return call.gateway.Add(name)
})

// SubscriberList is every subscriber.
type SubscriberList struct {
	Subscribers []gateway.Subscriber `json:"subscribers"`
}

// Subscribers lists the subscribers.
var Subscribers = Action("subscribers.list", func(ctx context.Context, call *Call, _ None) (SubscriberList, error) {
	if call.gateway == nil {
		return SubscriberList{}, call.gatewayErr
	}
	all, err := call.gateway.List(ctx)
	return SubscriberList{all}, err
})

// RemoveSubscriber ends the named subscriber's access.
var RemoveSubscriber = Action("subscribers.remove", func(ctx context.Context, call *Call, name string) (None, error) {
	if call.gateway == nil {
		return None{}, call.gatewayErr
	}
	return None{}, call.gateway.Remove(ctx, name)
})
