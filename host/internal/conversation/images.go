package conversation

import "slices"

// HasImages reports whether the message, or its result, has any.
func (m Message) HasImages() bool {
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Image != nil || p.Result != nil && len(p.Result.Images) > 0 })
}

// WithoutImages is the message with a note in the place of its images.
func (m Message) WithoutImages(note string) Message {
	if !m.HasImages() {
		return m
	}
	m.Parts = slices.Clone(m.Parts)
	for i, part := range m.Parts {
		switch {
		case part.Image != nil:
			m.Parts[i] = Part{Text: "\n" + note, Added: m.Role == User}
		case part.Result != nil:
			result := *part.Result
			result.Text, result.Images = result.Text+"\n"+note, nil
			m.Parts[i].Result = &result
		}
	}
	return m
}
