package api

import (
	"context"

	"github.com/harness/harness/events/gateway"
)

// AddSubscriber gives the named subscriber its credentials.
var AddSubscriber = Action("subscribers.add", func(_ context.Context, call *Call, name string) (gateway.Subscriber, error) {
	port, err := call.Gateway()
	if err != nil {
		return gateway.Subscriber{}, err
	}
	return port.Add(name)
})

// SubscriberList is every subscriber.
type SubscriberList struct {
	Subscribers []gateway.Subscriber `json:"subscribers"`
}

// Subscribers lists the subscribers.
var Subscribers = Action("subscribers.list", func(ctx context.Context, call *Call, _ None) (SubscriberList, error) {
	port, err := call.Gateway()
	if err != nil {
		return SubscriberList{}, err
	}
	all, err := port.List(ctx)
	return SubscriberList{all}, err
})

// RemoveSubscriber ends the named subscriber's access.
var RemoveSubscriber = Action("subscribers.remove", func(ctx context.Context, call *Call, name string) (None, error) {
	port, err := call.Gateway()
	if err != nil {
		return None{}, err
	}
	return None{}, port.Remove(ctx, name)
})
