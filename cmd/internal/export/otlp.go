package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/harness/harness/schema"
)

// The JSON encoding of OTLP's trace messages, as far as it is used. 64-bit numbers are strings, and ids are hex.
type (
	// Traces is an ExportTraceServiceRequest.
	Traces struct {
		ResourceSpans []resourceSpans `json:"resourceSpans"`
	}
	resourceSpans struct {
		Resource struct {
			Attributes attributes `json:"attributes"`
		} `json:"resource"`
		ScopeSpans []scopeSpans `json:"scopeSpans"`
	}
	scopeSpans struct {
		Scope struct {
			Name string `json:"name"`
		} `json:"scope"`
		Spans []otlpSpan `json:"spans"`
	}
	otlpSpan struct {
		TraceID    string      `json:"traceId"`
		SpanID     string      `json:"spanId"`
		Parent     string      `json:"parentSpanId,omitempty"`
		Name       string      `json:"name"`
		Kind       int         `json:"kind"`
		Start      int64       `json:"startTimeUnixNano,string"`
		End        int64       `json:"endTimeUnixNano,string"`
		Attributes attributes  `json:"attributes"`
		Events     []spanEvent `json:"events,omitempty"`
		Status     spanStatus  `json:"status,omitzero"`
	}
	spanEvent struct {
		Time       int64      `json:"timeUnixNano,string"`
		Name       string     `json:"name"`
		Attributes attributes `json:"attributes"`
	}
	spanStatus struct {
		Code    int    `json:"code"`
		Message string `json:"message,omitempty"`
	}
	attribute struct {
		Key   string   `json:"key"`
		Value anyValue `json:"value"`
	}
	anyValue struct {
		String string `json:"stringValue,omitempty"`
		Int    string `json:"intValue,omitempty"`
	}
	attributes []attribute
)

const (
	kindInternal = 1
	kindClient   = 3
	statusError  = 2
)

// text adds an attribute, unless its value is empty.
func (a attributes) text(key, value string) attributes {
	if value == "" {
		return a
	}
	return append(a, attribute{key, anyValue{String: value}})
}

// usage adds token counts. The conventions count cached tokens as part of the input.
func (a attributes) usage(t schema.Tokens) attributes {
	count := func(name string, n int64) attribute {
		return attribute{"gen_ai.usage." + name, anyValue{Int: strconv.FormatInt(n, 10)}}
	}
	return append(a, count("input_tokens", t.Prompt()), count("output_tokens", t.Output),
		count("cache_read.input_tokens", t.CacheRead), count("cache_creation.input_tokens", t.CacheWrite))
}

// A Collector receives traces by OTLP over HTTP.
type Collector struct {
	url    string
	header http.Header
}

// NewCollector takes a collector's address, and headers as OTEL_EXPORTER_OTLP_HEADERS gives them.
func NewCollector(endpoint, headers string) (Collector, error) {
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return Collector{}, fmt.Errorf("%q is not a collector's address: give one such as http://localhost:4318", endpoint)
	}
	if !strings.HasSuffix(address.Path, "/v1/traces") {
		address = address.JoinPath("v1", "traces")
	}
	c := Collector{url: address.String(), header: http.Header{"Content-Type": {"application/json"}}}
	for pair := range strings.FieldsFuncSeq(headers, func(r rune) bool { return r == ',' }) {
		name, encoded, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !found || err != nil {
			return Collector{}, errors.New("OTEL_EXPORTER_OTLP_HEADERS must be of the form name=value,name=value")
		}
		c.header.Set(strings.TrimSpace(name), value)
	}
	return c, nil
}

// Send posts traces, and fails unless all of them are accepted.
func (c Collector) Send(ctx context.Context, traces Traces) error {
	const timeout, answerBytes = 30 * time.Second, 4096
	body, err := json.Marshal(traces)
	if err != nil {
		return fmt.Errorf("encode the traces: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, answerBytes))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return fmt.Errorf("read the collector's answer: %w", err)
	}
	var result struct {
		PartialSuccess struct{ RejectedSpans json.Number }
	}
	_ = json.Unmarshal(answer, &result) // a collector need not answer with JSON
	if rejected := result.PartialSuccess.RejectedSpans; response.StatusCode/100 != 2 || (rejected != "" && rejected != "0") {
		return fmt.Errorf("the collector did not take the traces: %s: %s", response.Status, answer)
	}
	return nil
}
