package plans

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/causyne/causyne/sdk"
)

const (
	maxPlans    = 200
	maxKeywords = 12
	minSteps    = 2
	maxSteps    = 16
	// maxCandidates bounds the plans that one lookup compares.
	maxCandidates = 64
	// A task gets the plan that is nearest, if that is similar. A new plan replaces one that is the same.
	similar = 0.38
	same    = 0.8
)

// key stands for a keyword, so that the task's words are not stored.
type key uint32

type plan struct {
	ID    int64     `json:"id"`
	Shape sdk.Shape `json:"shape"`
	// Keys are sorted. With the shape, they are the signature.
	Keys []key `json:"keys"`
	// Steps are tools' names.
	Steps []string `json:"steps"`
	// Uses counts the hints, and Wins those after which the task was finished.
	Uses int `json:"uses"`
	Wins int `json:"wins"`
	// UpdatedAt is in epoch milliseconds.
	UpdatedAt int64 `json:"updatedAt"`
}

func (p *plan) valid() bool {
	return slices.Contains(shapes, p.Shape) && len(p.Keys) > 0 && len(p.Keys) <= maxKeywords && slices.IsSorted(p.Keys) &&
		len(p.Steps) > 0 && len(p.Steps) <= maxSteps && !slices.ContainsFunc(p.Steps, func(tool string) bool { return !isToolName(tool) })
}

func isToolName(name string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

// template drops bookkeeping and repeats. Of a long run it keeps how it began and how it ended.
func template(tools []string) []string {
	steps := slices.Compact(slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return tool == "tool_search" || tool == "todo_write" }))
	if len(steps) > maxSteps {
		steps = slices.Delete(steps, maxSteps/2, len(steps)-maxSteps/2)
	}
	return steps
}

type posting struct {
	shape sdk.Shape
	key   key
}

type signature struct {
	shape sdk.Shape
	keys  [maxKeywords]key
}

func sign(shape sdk.Shape, keys []key) signature {
	s := signature{shape: shape}
	copy(s.keys[:], keys)
	return s
}

// cache is the plans with their indexes.
type cache struct {
	ledger
	plans       []*plan
	bySignature map[signature]*plan
	byKey       map[posting][]*plan
	// ignored counts the stored entries that are not plans.
	ignored int
}

func (c *cache) reindex() {
	c.bySignature, c.byKey = make(map[signature]*plan, len(c.plans)), map[posting][]*plan{}
	for _, p := range c.plans {
		c.bySignature[sign(p.Shape, p.Keys)] = p
		for _, k := range p.Keys {
			c.byKey[posting{p.Shape, k}] = append(c.byKey[posting{p.Shape, k}], p)
		}
	}
}

func (c *cache) keys(keywords []string) []key {
	var keys []key
	for _, word := range keywords[:min(len(keywords), maxKeywords)] {
		sum := sha256.Sum256(fmt.Append(nil, c.Salt, word))
		keys = append(keys, key(binary.BigEndian.Uint32(sum[:])))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *cache) byID(id int64) *plan {
	if i := slices.IndexFunc(c.plans, func(p *plan) bool { return p.ID == id }); i >= 0 {
		return c.plans[i]
	}
	return nil
}

func (c *cache) lookup(shape sdk.Shape, keys []key) (*plan, hit) {
	if p := c.bySignature[sign(shape, keys)]; p != nil {
		return p, exact
	}
	if p, similarity := c.nearest(shape, keys); similarity >= similar {
		return p, fuzzy
	}
	return nil, miss
}

// nearest gives the Jaccard index of the best candidate. Rare keys name their plans first, since they tell the most.
func (c *cache) nearest(shape sdk.Shape, keys []key) (best *plan, similarity float64) {
	lists := make([][]*plan, len(keys))
	for i, k := range keys {
		lists[i] = c.byKey[posting{shape, k}]
	}
	slices.SortFunc(lists, func(a, b []*plan) int { return cmp.Compare(len(a), len(b)) })
	shared := map[*plan]int{}
	for _, list := range lists {
		for _, p := range list {
			if shared[p] > 0 || len(shared) < maxCandidates {
				shared[p]++
			}
		}
	}
	for p, n := range shared {
		if index := float64(n) / float64(len(keys)+len(p.Keys)-n); index > similarity || index == similarity && worth(p, best) > 0 {
			best, similarity = p, index
		}
	}
	return best, similarity
}

// worth orders plans by how often they helped, and then by how recent they are.
func worth(a, b *plan) int {
	return cmp.Or(cmp.Compare(a.Wins, b.Wins), cmp.Compare(a.UpdatedAt, b.UpdatedAt), cmp.Compare(a.ID, b.ID))
}

// learn returns the plan that now has the steps, or nil if they make none.
func (c *cache) learn(shape sdk.Shape, keys []key, steps []string) *plan {
	fresh := &plan{Shape: shape, Keys: keys, Steps: steps, UpdatedAt: time.Now().UnixMilli()}
	if !fresh.valid() {
		return nil
	}
	if known, similarity := c.nearest(shape, keys); similarity >= same {
		known.Steps, known.UpdatedAt = steps, fresh.UpdatedAt
		return known
	}
	if len(c.plans) >= maxPlans {
		slices.SortFunc(c.plans, func(a, b *plan) int { return worth(b, a) })
		c.plans = c.plans[:maxPlans-1]
	}
	c.LastID++
	fresh.ID, c.plans = c.LastID, append(c.plans, fresh)
	c.reindex()
	return fresh
}
