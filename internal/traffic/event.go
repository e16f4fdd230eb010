// Package traffic matches replies to requests, flags what went wrong and sums a run up as a profile.
// It is given events and their times, so a live run and a recording get the same result.
package traffic

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"mcp-doctor/internal/scan"
)

// Side is who wrote something.
type Side string

const (
	Client Side = "client"
	Server Side = "server"
)

func (s Side) other() Side {
	if s == Client {
		return Server
	}
	return Client
}

// Flag is a kind of fault in the traffic.
type Flag string

const (
	Errored    Flag = "ERROR"
	SilentFail Flag = "SILENT-FAIL"
	Slow       Flag = "SLOW"
	RetryStorm Flag = "RETRY-STORM"
	Unanswered Flag = "UNANSWERED"
	Noise      Flag = "NOISE"
)

// Flags lists every flag.
func Flags() []Flag { return []Flag{Errored, SilentFail, Slow, RetryStorm, Unanswered, Noise} }

// Alert is one flag raised.
type Alert struct {
	Flag Flag `json:"flag"`
	At   Span `json:"ms"`
	// Subject is the tool's name, or else the method.
	Subject string  `json:"subject"`
	ID      scan.ID `json:"id,omitempty"`
	Detail  string  `json:"detail"`
}

// Span is a duration that is saved in milliseconds, with three decimals.
type Span time.Duration

// MarshalJSON writes milliseconds.
func (s Span) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(time.Duration(s).Microseconds())/1000, 'f', -1, 64), nil
}

// UnmarshalJSON reads milliseconds.
func (s *Span) UnmarshalJSON(data []byte) error {
	ms, err := strconv.ParseFloat(string(data), 64)
	if err != nil || ms < 0 || ms > 1e12 {
		return fmt.Errorf("%.20s is not a time in milliseconds", data)
	}
	*s = Span(math.Round(ms*1000)) * Span(time.Microsecond)
	return nil
}

// String gives "0.25ms", "40ms", "1.2s" or "3m20s".
func (s Span) String() string {
	switch d := time.Duration(s); {
	case d < 10*time.Millisecond:
		return strconv.FormatFloat(float64(d.Microseconds()/10)/100, 'f', -1, 64) + "ms"
	case d < time.Second:
		return strconv.FormatInt(d.Milliseconds(), 10) + "ms"
	case d < 100*time.Second:
		return strconv.FormatFloat(float64(d.Round(100*time.Millisecond).Milliseconds())/1000, 'f', -1, 64) + "s"
	default:
		return d.Round(time.Second).String()
	}
}
