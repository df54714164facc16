package plans

import (
	"fmt"
	"slices"
	"time"
)

// Lookups pause for coolDown when, with minPlans stored, under minRate of at least minLookups recent ones hit.
const (
	coolDown   = 5 * time.Minute
	minPlans   = 10
	minLookups = 20
	minRate    = 0.1
	maxRecent  = 50
)

// hit is how a lookup ended.
type hit string

const (
	exact hit = "exact"
	fuzzy hit = "fuzzy"
	miss  hit = "miss"
)

type stats struct {
	Lookups map[hit]int `json:"lookups,omitempty"`
	// Spent is the time of all lookups, in nanoseconds.
	Spent  time.Duration `json:"spent"`
	Recent []hit         `json:"recent,omitempty"`
	// CoolUntil is in epoch milliseconds.
	CoolUntil int64 `json:"coolUntil,omitempty"`
}

func (s *stats) cooling() bool { return time.Now().UnixMilli() < s.CoolUntil }

func (s *stats) recentHits() int {
	return len(slices.DeleteFunc(slices.Clone(s.Recent), func(h hit) bool { return h == miss }))
}

func (s *stats) record(h hit, took time.Duration, plans int) {
	if s.Lookups == nil {
		s.Lookups = map[hit]int{}
	}
	s.Lookups[h]++
	s.Spent += took
	s.Recent = append(s.Recent[max(0, len(s.Recent)-maxRecent+1):], h)
	if plans >= minPlans && len(s.Recent) >= minLookups && float64(s.recentHits()) < minRate*float64(len(s.Recent)) {
		s.Recent, s.CoolUntil = nil, time.Now().Add(coolDown).UnixMilli() // what it learns meanwhile gets a fresh trial
	}
}

func (s *stats) String() string {
	total := s.Lookups[exact] + s.Lookups[fuzzy] + s.Lookups[miss]
	if total == 0 {
		return "No lookups yet."
	}
	text := fmt.Sprintf("Lookups: %d exact, %d fuzzy, %d missed, in %s each.",
		s.Lookups[exact], s.Lookups[fuzzy], s.Lookups[miss], (s.Spent / time.Duration(total)).Round(time.Microsecond))
	if s.cooling() {
		return text + " After many misses they are paused until " + time.UnixMilli(s.CoolUntil).Format("15:04") + "; learning goes on."
	}
	return text + fmt.Sprintf(" Of the last %d, %d hit.", len(s.Recent), s.recentHits())
}
