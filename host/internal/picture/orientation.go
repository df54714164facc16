package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation is a JPEG's Exif tag, from 1 to 8. A camera stores its pixels as the sensor
// lay, so a photo that loses the tag must be turned instead.
func orientation(jpeg []byte) int {
	const app1, startOfScan = 0xE1, 0xDA
	rest, isJPEG := bytes.CutPrefix(jpeg, []byte("\xFF\xD8"))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xFF && rest[1] != startOfScan {
		end := min(len(rest), 2+max(2, int(binary.BigEndian.Uint16(rest[2:]))))
		if tiff, isExif := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); isExif && rest[1] == app1 {
			return orientationTag(tiff)
		}
		rest = rest[end:]
	}
	return 1
}

func orientationTag(tiff []byte) int {
	const tag, headerSize, entrySize = 0x0112, 8, 12
	if len(tiff) < headerSize {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(int64(order.Uint32(tiff[4:])), int64(len(tiff)-2)):]
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entrySize; left, entries = left-1, entries[entrySize:] {
		if value := int(order.Uint16(entries[8:])); order.Uint16(entries) == tag && value >= 1 && value <= 8 {
			return value
		}
	}
	return 1
}

// upright undoes an orientation.
func upright(from image.Image, orientation int) image.Image {
	if orientation == 1 {
		return from
	}
	how := [...]struct{ flipX, flipY, transpose bool }{
		2: {flipX: true}, 3: {flipX: true, flipY: true}, 4: {flipY: true}, 5: {transpose: true},
		6: {flipY: true, transpose: true}, 7: {flipX: true, flipY: true, transpose: true}, 8: {flipX: true, transpose: true},
	}[orientation]
	size := from.Bounds().Size()
	to := image.NewRGBA(image.Rect(0, 0, size.X, size.Y))
	if how.transpose {
		to = image.NewRGBA(image.Rect(0, 0, size.Y, size.X))
	}
	for y := range size.Y {
		for x := range size.X {
			at := image.Pt(x, y)
			if how.flipX {
				at.X = size.X - 1 - x
			}
			if how.flipY {
				at.Y = size.Y - 1 - y
			}
			if how.transpose {
				at.X, at.Y = at.Y, at.X
			}
			to.Set(at.X, at.Y, from.At(x, y))
		}
	}
	return to
}
