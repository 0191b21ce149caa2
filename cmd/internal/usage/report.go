// Package usage says where the tokens of spend went: what filled each context, what re-reading it cost, and why the
// cache missed. It works on reading, from a session's events and the spend view's requests.
//
// Clients count tokens for a whole request only. So the growth of a context from one request to the next is measured,
// and is then apportioned among what arrived in between, by size.
package usage

import (
	"github.com/harness/harness/projections/spend"
	"github.com/harness/harness/schema"
	"github.com/harness/harness/schema/prices"
)

// Grouping is what a report has one row for.
type Grouping string

// The groupings.
const (
	ByCause Grouping = "cause"
	ByTool  Grouping = "tool"
	ByFile  Grouping = "file"
)

// The keys of rows by cause. The first seven are parts of a context.
const (
	causeInstructions = "instructions"
	causePrompts      = "prompts"
	causeResults      = "tool-results"
	causeReplies      = "earlier-replies"
	causeHarness      = "harness"
	causeSummaries    = "summaries"
	causeUnrecorded   = "unrecorded"
	causeOutput       = "output"
	causeMisses       = "cache-misses"
	causeSearches     = "web-searches"
	causeAside        = "side-requests"
	causeNotItemised  = "not-itemised"
)

// The causes of a cache miss.
const (
	missPause      = "pause"
	missModel      = "model-change"
	missCompaction = "compaction"
	missUnknown    = "unknown"
)

// Report is where some spend went. Rows and Rest add up to Total; the other fields cut across them.
type Report struct {
	By       Grouping  `json:"by"`
	Total    spend.Sum `json:"total"`
	Sessions int       `json:"sessions"`
	// Rows are dearest first. Rest is what belongs to no tool or file.
	Rows []Row  `json:"rows"`
	Rest Amount `json:"rest"`
	// Results are the single results of tools that cost most.
	Results   []Evidence `json:"dearest_results"`
	Misses    []Miss     `json:"cache_misses"`
	Subagents Subagents  `json:"subagents"`
	Injected  Injected   `json:"injected"`
	Context   Context    `json:"context"`
	Savings   []Saving   `json:"savings"`
}

// Amount is tokens, counted each time that a request was charged for them, and their price.
type Amount struct {
	Tokens int64        `json:"tokens"`
	USD    prices.Money `json:"usd"`
}

func (a *Amount) add(other Amount) {
	a.Tokens += other.Tokens
	a.USD += other.USD
}

func (a Amount) minus(other Amount) Amount { return Amount{a.Tokens - other.Tokens, a.USD - other.USD} }

func amountOf(sum spend.Sum) Amount { return Amount{sum.Tokens(), sum.Spent()} }

// Row is one cause, tool or file.
type Row struct {
	Key string `json:"key"`
	// Project is set for a file.
	Project string `json:"project,omitempty"`
	// Measured is false for a share that was apportioned.
	Measured bool `json:"measured"`
	// Results counts those of tools, and Added the tokens that entered a context, each once.
	Results int   `json:"results"`
	Added   int64 `json:"added_tokens"`
	Amount
	// Reread is the part of USD that was paid for reading the same tokens again.
	Reread prices.Money `json:"reread_usd"`
}

// Miss is the requests that, for one cause, paid in full for context that could have come from the cache.
type Miss struct {
	Cause    string `json:"cause"`
	Requests int    `json:"requests"`
	// Amount is the tokens missed, and what they cost beyond reading them from the cache.
	Amount
}

// Subagents is the share of the agents that sessions started.
type Subagents struct {
	Agents   int `json:"agents"`
	Requests int `json:"requests"`
	Amount
}

// Injected is what harness told agents.
type Injected struct {
	Characters int64 `json:"characters"`
	Amount
}

// Context is how large the contexts of main agents grew.
type Context struct {
	Peak        int64 `json:"peak_tokens"`
	Compactions int   `json:"compactions"`
	// Points has each request, if the report covers one session.
	Points []Point `json:"points,omitempty"`
}

// Point is the size of the context at one request.
type Point struct {
	Time   schema.Time `json:"time"`
	Tokens int64       `json:"tokens"`
	// Compacted marks the first request after a compaction, and Miss gives the cause of a cache miss.
	Compacted bool   `json:"compacted,omitempty"`
	Miss      string `json:"cache_miss,omitempty"`
}

// Saving is a habit, and the most that changing it would have saved.
type Saving struct {
	Kind    string       `json:"kind"`
	USD     prices.Money `json:"usd"`
	Cases   int          `json:"cases"`
	Finding string       `json:"finding"`
	Advice  string       `json:"advice"`
	// Evidence has the dearest cases.
	Evidence []Evidence `json:"evidence"`
}

// Evidence is one thing that happened, and can be looked up in its session.
type Evidence struct {
	// Session is the provider's id.
	Session string       `json:"session"`
	Event   schema.Ref   `json:"event"`
	Time    schema.Time  `json:"time"`
	What    string       `json:"what"`
	Tokens  int64        `json:"tokens"`
	USD     prices.Money `json:"usd"`
}
