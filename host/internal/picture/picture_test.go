package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/causyne/causyne/host/internal/conversation"
)

// halves is black on the left, and white on the right.
func halves(width, height int) image.Image {
	out := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(out, image.Rect(width/2, 0, width, height), image.White, image.Point{}, draw.Src)
	return out
}

func encoded(encode func(io.Writer, image.Image) error, from image.Image) []byte {
	var out bytes.Buffer
	if err := encode(&out, from); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func asJPEG(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }
func asGIF(w io.Writer, m image.Image) error  { return gif.Encode(w, m, nil) }

// turned has the Exif orientation 6: it is shown turned clockwise.
func turned(data []byte) []byte {
	const exif = "\xFF\xE1\x00\x22Exif\x00\x00MM\x00\x2A\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	return slices.Concat(data[:2], []byte(exif), data[2:])
}

func fit(t *testing.T, data []byte) (conversation.Image, image.Image) {
	t.Helper()
	out, err := Fit(conversation.Image{MediaType: "wrong", Data: data})
	if err != nil {
		t.Fatal(err)
	}
	decoded, format, err := image.Decode(bytes.NewReader(out.Data))
	if err != nil || out.MediaType != "image/"+format || len(out.Data) > maxBytes {
		t.Fatalf("%d bytes of %s are called %s: %v", len(out.Data), format, out.MediaType, err)
	}
	return out, decoded
}

func isDark(c color.Color) bool { r, _, _, _ := c.RGBA(); return r < 0x4000 }

func TestASmallImageKeepsItsBytes(t *testing.T) {
	data := encoded(png.Encode, halves(maxSide, 10))
	if out, _ := fit(t, data); !bytes.Equal(out.Data, data) {
		t.Error("it was encoded again")
	}
}

func TestOtherImagesKeepTheirShapeAndStayUpright(t *testing.T) {
	for name, c := range map[string]struct {
		data      []byte
		mediaType string
		size      image.Point
	}{
		"wide":   {encoded(png.Encode, halves(9000, 90)), "image/png", image.Pt(2000, 20)},
		"thread": {encoded(png.Encode, halves(9000, 1)), "image/png", image.Pt(2000, 1)},
		"gif":    {encoded(asGIF, halves(40, 20)), "image/png", image.Pt(40, 20)},
		"photo":  {turned(encoded(asJPEG, halves(4000, 80))), "image/jpeg", image.Pt(40, 2000)},
	} {
		out, got := fit(t, c.data)
		if size := got.Bounds().Size(); out.MediaType != c.mediaType || size != c.size || !isDark(got.At(0, 0)) || isDark(got.At(size.X-1, size.Y-1)) {
			t.Errorf("%s: got %s of %v", name, out.MediaType, size)
		}
	}
}

func TestAHeavyImageBecomesAJPEG(t *testing.T) {
	if testing.Short() {
		t.Skip("it goes through many megabytes")
	}
	noise := image.NewNRGBA(image.Rect(0, 0, 1000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	if out, _ := fit(t, encoded(png.Encode, noise)); out.MediaType != "image/jpeg" {
		t.Errorf("got %s", out.MediaType)
	}
}

func TestWhatCannotBeFittedBecomesANote(t *testing.T) {
	for want, data := range map[string][]byte{
		"not a PNG":          []byte("<svg/>"),
		"damaged":            encoded(png.Encode, halves(3000, 10))[:60],
		"65535×65535 pixels": []byte("GIF89a\xFF\xFF\xFF\xFF\x00\x00\x00"),
	} {
		message := conversation.Say("look")
		if Attach(&message, conversation.Image{Data: data}); message.HasImages() || message.Said() != "look" || !strings.Contains(message.Text(), want) {
			t.Errorf("want %q in %+v", want, message)
		}
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(turned([]byte("\xFF\xD8")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if size := upright(halves(2, 3), orientation(data)).Bounds().Size(); size.X*size.Y != 6 {
			t.Errorf("got %v", size)
		}
	})
}
