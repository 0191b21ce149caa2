package usage

import (
	"math/bits"
	"slices"

	"github.com/harness/harness/schema/prices"
)

const (
	// usualBytesPerToken weighs texts against counts of tokens.
	usualBytesPerToken = 3
	// leastBytesPerToken bounds what a text can account for. Growth beyond that is something that was not recorded.
	leastBytesPerToken = 2
	// framingTokens is what a client wraps around a message or a call.
	framingTokens = 40
)

// A window is what one agent's context holds, oldest first. Its parts add up to the prompt of the latest request.
type window struct {
	parts []*part
	size  int64
	// all has the parts that have left as well.
	all []*part
}

func (w *window) push(p *part, tokens int64, counted bool) {
	if tokens <= 0 {
		return
	}
	p.tokens, p.added, p.arrivalCounted = tokens, tokens, counted
	p.repeats = p.identity != "" && slices.ContainsFunc(w.parts, func(held *part) bool { return held.identity == p.identity })
	w.parts, w.all, w.size = append(w.parts, p), append(w.all, p), w.size+tokens
}

func (p *part) usualTokens() int64 { return p.bytes/usualBytesPerToken + framingTokens }

// open fills an empty window. What the arrivals do not account for is the client's instructions and tools.
func (w *window) open(r *request, arrivals []*part) {
	var usual int64
	for _, p := range arrivals {
		usual += p.usualTokens()
	}
	w.push(&part{cause: causeInstructions}, r.Tokens.Prompt()-usual, r.counted)
	w.grow(r, 0, arrivals)
}

// compact keeps the instructions, and takes all else for the summary and what the client restored with it.
func (w *window) compact(r *request) {
	w.parts = slices.DeleteFunc(w.parts, func(p *part) bool { return p.cause != causeInstructions })
	w.size = 0
	for _, p := range w.parts {
		p.tokens = min(p.tokens, r.Tokens.Prompt())
		w.size += p.tokens
	}
	w.push(&part{cause: causeSummaries}, r.Tokens.Prompt()-w.size, r.counted)
}

// grow shares the growth up to a request among the model's last reply, of so many tokens, and the arrivals.
func (w *window) grow(r *request, reply int64, arrivals []*part) {
	var usual, most int64
	for _, p := range arrivals {
		usual += p.usualTokens()
		most += p.bytes/leastBytesPerToken + framingTokens
	}
	prompt := r.Tokens.Prompt()
	if prompt < w.size {
		w.shrink(max(prompt-usual, 0))
	}
	growth := prompt - w.size
	// A reply is counted exactly, but its reasoning may not be sent back, so it yields when there is too little room.
	reply = min(reply, share(growth, reply, reply+usual))
	w.push(&part{cause: causeReplies}, reply, r.counted)
	left := min(growth-reply, most)
	for _, p := range arrivals {
		tokens := share(left, p.usualTokens(), usual)
		w.push(p, tokens, r.counted)
		left, usual = left-tokens, usual-p.usualTokens()
	}
	w.push(&part{cause: causeUnrecorded}, prompt-w.size, r.counted)
}

// shrink follows a client that dropped something and did not say what. Replies go first, since clients drop old
// reasoning; then the rest of the conversation, evenly; and the instructions last.
func (w *window) shrink(size int64) {
	for _, gives := range []func(*part) bool{
		func(p *part) bool { return p.cause == causeReplies },
		func(p *part) bool { return p.cause != causeInstructions },
		func(*part) bool { return true },
	} {
		var held int64
		for _, p := range w.parts {
			if gives(p) {
				held += p.tokens
			}
		}
		excess := min(w.size-size, held)
		w.size -= excess
		for _, p := range w.parts {
			if gives(p) {
				cut := share(excess, p.tokens, held)
				excess, held, p.tokens = excess-cut, held-p.tokens, p.tokens-cut
			}
		}
	}
	w.parts = slices.DeleteFunc(w.parts, func(p *part) bool { return p.tokens == 0 })
}

// charge shares the price of a request's prompt. A cache holds the start of a context, so the oldest parts
// pay for what was read from it, and the newest for what was fresh.
func (w *window) charge(cached, fresh Amount) {
	for _, p := range w.parts {
		fromCache := cached.take(p.tokens)
		paid := fresh.take(p.tokens - fromCache.Tokens)
		paid.add(fromCache)
		if p.arrivalCounted && p.first.Tokens == 0 {
			p.first = paid
		} else {
			p.again.add(paid)
		}
	}
}

// take removes up to so many tokens, with their share of the price.
func (a *Amount) take(tokens int64) Amount {
	tokens = min(tokens, a.Tokens)
	taken := Amount{tokens, prices.Money(share(int64(a.USD), tokens, a.Tokens))}
	*a = a.minus(taken)
	return taken
}

// share is total × part ÷ whole without overflow, for a part no larger than the whole.
func share(total, part, whole int64) int64 {
	if total <= 0 || part <= 0 {
		return 0
	}
	high, low := bits.Mul64(uint64(total), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}
