// Package picture brings an image to a size and a format that every provider takes.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/causyne/causyne/host/internal/conversation"
)

const (
	// maxSide and maxBytes bound an image that has been fitted.
	maxSide, maxBytes = 2000, 3 << 20
	// maxPixels bounds the memory that a small file can claim.
	maxPixels   = 64 << 20
	jpegQuality = 85
)

// Fit returns an image within the bounds, whose media type is that of its bytes. One that
// was within them keeps its bytes, unless it is a GIF, which not every provider takes.
func Fit(in conversation.Image) (conversation.Image, error) {
	header, format, err := image.DecodeConfig(bytes.NewReader(in.Data))
	switch pixels := int64(header.Width) * int64(header.Height); {
	case errors.Is(err, image.ErrFormat):
		return conversation.Image{}, errors.New("it is not a PNG, JPEG, GIF or WebP image")
	case err != nil:
		return conversation.Image{}, fmt.Errorf("the image is damaged: %w", err)
	case pixels <= 0 || pixels > maxPixels:
		return conversation.Image{}, fmt.Errorf("the image has %d×%d pixels, and from 1 to %d can be read", header.Width, header.Height, maxPixels)
	case max(header.Width, header.Height) <= maxSide && len(in.Data) <= maxBytes && format != "gif":
		return conversation.Image{MediaType: "image/" + format, Data: in.Data}, nil
	}
	decoded, _, err := image.Decode(bytes.NewReader(in.Data))
	if err != nil {
		return conversation.Image{}, fmt.Errorf("the image is damaged: %w", err)
	}
	for side := maxSide; ; side = side * 3 / 4 {
		out, err := encode(upright(shrink(decoded, side), orientation(in.Data)), format != "jpeg")
		if err != nil || len(out.Data) <= maxBytes {
			return out, err
		}
	}
}

// shrink halves at most at a time, so that every pixel counts and thin lines of text stay.
func shrink(from image.Image, side int) image.Image {
	size := from.Bounds().Size()
	longest := max(size.X, size.Y)
	for next := longest; next > side; {
		next = max(side, next/2)
		to := image.NewRGBA(image.Rect(0, 0, max(1, size.X*next/longest), max(1, size.Y*next/longest)))
		draw.ApproxBiLinear.Scale(to, to.Rect, from, from.Bounds(), draw.Src, nil)
		from = to
	}
	return from
}

// encode keeps what was lossless so, if that is small enough.
func encode(from image.Image, lossless bool) (conversation.Image, error) {
	var out bytes.Buffer
	if lossless {
		if err := png.Encode(&out, from); err != nil || out.Len() <= maxBytes {
			return conversation.Image{MediaType: "image/png", Data: out.Bytes()}, err
		}
		out.Reset()
	}
	// JPEG would show what is transparent as black.
	flat := image.NewRGBA(from.Bounds())
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, from, flat.Rect.Min, draw.Over)
	err := jpeg.Encode(&out, flat, &jpeg.Options{Quality: jpegQuality})
	return conversation.Image{MediaType: "image/jpeg", Data: out.Bytes()}, err
}

// Attach adds an image to a user's message, or else a note of why it cannot.
func Attach(message *conversation.Message, in conversation.Image) {
	if fitted, err := Fit(in); err != nil {
		message.Add(fmt.Sprintf("[An attachment was left out: %v.]", err))
	} else {
		message.Parts = append(message.Parts, conversation.Part{Image: &fitted})
	}
}
