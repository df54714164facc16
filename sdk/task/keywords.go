package task

import (
	"slices"
	"strings"
	"unicode"

	"github.com/causyne/causyne/sdk"
)

// maxWord is longer than a word, and shorter than most keys.
const maxWord = 24

const stopWords = " about after again all also and any are because been before but can could did does doing done each for from get had has have how " +
	"into its just let like may more most much must need not now one only other our out over please should some such than that the their them " +
	"then there these they this those too use using very want was were what when where which while who why will with would you your "

// Keywords returns a text's telling words once each, in order, in lower case and without
// their commonest endings. It leaves out paths, addresses and what looks like a key.
func Keywords(text string) []string {
	var keywords []string
	seen := map[string]bool{}
	for field := range strings.FieldsSeq(strings.ToLower(text)) {
		if strings.ContainsAny(field, `/\=@`) || len(field) > maxWord && strings.ContainsAny(field, "0123456789") {
			continue
		}
		for word := range strings.FieldsFuncSeq(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			for _, keyword := range units(word) {
				if !seen[keyword] {
					seen[keyword], keywords = true, append(keywords, keyword)
				}
			}
		}
	}
	return keywords
}

// units is the word's stem or, in scripts that have no spaces, its pairs of characters.
func units(word string) []string {
	runes := []rune(word)
	if slices.ContainsFunc(runes, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) }) {
		var pairs []string
		for i := range len(runes) - 1 {
			pairs = append(pairs, string(runes[i:i+2]))
		}
		return pairs
	}
	if len(runes) < 3 || len(runes) > maxWord || !unicode.IsLetter(runes[0]) || strings.Contains(stopWords, " "+word+" ") {
		return nil
	}
	for _, ending := range []string{"s", "ing", "ed", "e"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= 3 && !strings.HasSuffix(word, "ss") {
			word = stem
		}
	}
	return []string{word}
}

// Of returns the task of a turn: the text of its first message.
func Of(turn []sdk.Message) string {
	if len(turn) == 0 {
		return ""
	}
	var text strings.Builder
	for _, part := range turn[0].Parts {
		text.WriteString(part.Text)
	}
	return text.String()
}
